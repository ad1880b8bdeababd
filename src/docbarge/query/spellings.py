"""The other ways to write what a query asks for.

The index splits `48,250` and an IBAN with spaces into their groups, so that each number of a list is found. A
query therefore looks for a number both with and without groups. Likewise, it looks for `e-mail` as `email`,
which is also how a PDF gives a compound that was split at its hyphen.
"""

import re
from itertools import islice, product

_MAX_SPELLINGS = 16
_GROUPED = r"[1-9]\d{0,2}(?P<gap>[,.'’\s])\d{3}(?:(?P=gap)\d{3})*|[1-9]\d?(?:,\d\d)+,\d{3}"
_IBAN = r"(?<![^\W_])[A-Za-z]{2}\d\d(?: ?[A-Za-z0-9]{4}){2,7}(?: ?[A-Za-z0-9]{1,4})(?![^\W_])"
_NUMBER = rf"(?<!\d)(?:{_GROUPED}|[1-9]\d{{3,14}})(?!\d)"
_HYPHEN = r"(?<=[^\W\d_])[-\u2010\u2011](?=[^\W\d_]{3})"
_NON_JOINER = "\u200c"  # Persian writes it, a space or nothing between the parts of a word
_VARIABLE = re.compile(f"(?P<iban>{_IBAN})|{_NUMBER}|(?P<joint>{_HYPHEN}|{_NON_JOINER})")
_MIN_IBAN_DIGITS = 10


def spellings(text: str) -> list[str]:
    """Returns `text`, followed by its other spellings."""
    choices: list[list[str]] = []
    done = 0
    for found in _VARIABLE.finditer(text):
        choices += [[text[done : found.start()]], [found[0], *_other_forms(found)]]
        done = found.end()
    choices.append([text[done:]])
    # A phrase may have too many combinations, so first come spellings that write every number the same way.
    alike = [
        [forms[0] for forms in choices],
        [min(forms, key=len) for forms in choices],
        [next((form for form in forms if not form.isalnum()), forms[0]) for forms in choices],
    ]
    combinations = [*alike, *islice(product(*choices), _MAX_SPELLINGS)]
    return list(dict.fromkeys(map("".join, combinations)))[:_MAX_SPELLINGS]


def _other_forms(found: re.Match[str]) -> list[str]:
    if found["joint"]:
        return [" " if found[0] == _NON_JOINER else ""]
    plain = re.sub(r"\W", "", found[0])
    if found["iban"]:
        is_iban = sum(map(str.isdigit, plain)) >= _MIN_IBAN_DIGITS
        forms = [plain, " ".join(re.findall(".{1,4}", plain))] if is_iban else []
    else:
        thousands = re.sub(r"(?<=\d)(?=(\d{3})+$)", " ", plain)
        lakhs = re.sub(r"(?<=\d)(?=(\d\d)*\d{3}$)", " ", plain)  # as in India
        forms = [plain, thousands, lakhs]
    return [form for form in dict.fromkeys(forms) if form != re.sub(r"\W", " ", found[0])]
