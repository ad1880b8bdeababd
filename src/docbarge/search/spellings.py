"""The other ways to write a query's numbers.

The index splits `48,250` and an IBAN with spaces into their groups, so that each number of a list is found. A
query therefore looks for a number both with and without groups.
"""

import re
from itertools import islice, product

_MAX_SPELLINGS = 16
_GROUPED = r"[1-9]\d{0,2}(?P<gap>[,.'’\s])\d{3}(?:(?P=gap)\d{3})*|[1-9]\d?(?:,\d\d)+,\d{3}"
_IBAN = r"(?<![^\W_])[A-Za-z]{2}\d\d(?: ?[A-Za-z0-9]{4}){2,7}(?: ?[A-Za-z0-9]{1,4})(?![^\W_])"
_NUMBER = re.compile(rf"(?P<iban>{_IBAN})|(?<!\d)(?:{_GROUPED}|[1-9]\d{{3,14}})(?!\d)")
_MIN_IBAN_DIGITS = 10


def spellings(text: str) -> list[str]:
    """Returns `text`, followed by its other spellings."""
    choices: list[list[str]] = []
    done = 0
    for number in _NUMBER.finditer(text):
        choices += [[text[done : number.start()]], [number[0], *_other_forms(number)]]
        done = number.end()
    choices.append([text[done:]])
    # A phrase may have too many numbers to try each combination, so those that treat all alike come first.
    alike = [
        [forms[0] for forms in choices],
        [min(forms, key=len) for forms in choices],
        [next((form for form in forms if not form.isalnum()), forms[0]) for forms in choices],
    ]
    combinations = [*alike, *islice(product(*choices), _MAX_SPELLINGS)]
    return list(dict.fromkeys(map("".join, combinations)))[:_MAX_SPELLINGS]


def _other_forms(number: re.Match[str]) -> list[str]:
    plain = re.sub(r"\W", "", number[0])
    if number["iban"]:
        is_iban = sum(map(str.isdigit, plain)) >= _MIN_IBAN_DIGITS
        forms = [plain, " ".join(re.findall(".{1,4}", plain))] if is_iban else []
    else:
        thousands = re.sub(r"(?<=\d)(?=(\d{3})+$)", " ", plain)
        lakhs = re.sub(r"(?<=\d)(?=(\d\d)*\d{3}$)", " ", plain)  # as in India
        forms = [plain, thousands, lakhs]
    return [form for form in dict.fromkeys(forms) if form != re.sub(r"\W", " ", number[0])]
