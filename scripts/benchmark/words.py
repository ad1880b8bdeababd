"""Searches for words and phrases that pdftotext finds in PDFs, and counts how many find their file."""

import os
import random
import re
import subprocess
import sys
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import groupby
from pathlib import Path

from docbarge.api import Settings, ingest
from docbarge.elastic.server import Server
from docbarge.search.request import SearchRequest
from docbarge.search.scope import open_scope
from docbarge.search.translate.prepared import prepare
from scripts.benchmark.measure import own_sandbox

_UNSPACED = ("CJK", "HIRAGANA", "KATAKANA", "THAI")
_MIN_LINES = 100  # of a script, for it to be reported
_MIN_SOUND = 0.95  # of a file's lines in one script
# Signs that pdftotext's own text is wrong: glyphs with no character, a code page taken for Latin-1, and
# Hebrew or Arabic vowel marks, at which it breaks words.
_UNSOUND = re.compile("[\x00-\x08\x0e-\x1f\ue000-\uf8ff\ufffd\u0591-\u05bd\u064b-\u065f]|[\xc0-\xff]{4}")
_DIRECTION_MARKS = dict.fromkeys(range(0x202A, 0x202F))

Lines = dict[str, dict[Path, list[str]]]  # by script and file


def run(archive: Path, samples: int, texts: Path | None, rounds: int) -> None:
    files = sorted(archive.resolve().rglob("*.pdf"))
    with ThreadPoolExecutor(os.cpu_count()) as threads:
        found = dict(zip(files, threads.map(lambda file: _text_of(file, texts), files), strict=True))
    lines, unsound = _sound_lines(found)
    plain = {file: _plain(text) for file, text in found.items()}
    with own_sandbox() as (server, scratch):
        ingest(archive, "words", records=scratch / "records", settings=Settings(ocr="never"))
        print("| Script | Files: sound, not | Queries | Find their file | Other files found: all, extra |")
        print("|---|---|---|---|---|")
        for script, by_file in sorted(lines.items()):
            if sum(map(len, by_file.values())) < _MIN_LINES:
                continue
            queries = _draw(script, by_file, samples)
            right = others = extra = 0
            for file, query in queries:
                hits = _paths(server, f'"{query}"')
                right += file in hits
                others += len(hits - {file})
                letters = _plain(query)
                extra += sum(letters not in plain.get(hit, "") for hit in hits - {file})
                if file not in hits:
                    print(f"missed: {query} in {file.name}", file=sys.stderr)
            count = len(queries)
            print(
                f"| {script.title()} | {len(by_file)}, {unsound[script]} | {count} | {right / count:.1%} "
                f"| {others / count:.1f}, {extra / count:.2f} |",
                flush=True,
            )


def _paths(server: Server, query: str) -> set[Path]:
    """Searches as `docbarge search` does, but fetches no snippets."""
    scope = _scope(server, "words")
    body = {
        "query": prepare(scope, SearchRequest(f"text:{query}")).clause,
        "size": 1000,
        "_source": False,
        "docvalue_fields": ["path"],
    }
    return {Path(hit["fields"]["path"][0]) for hit in scope.index_reader.search(body)["hits"]["hits"]}


_scope = cache(open_scope)


def _text_of(file: Path, kept: Path | None) -> str:
    copy = kept and kept / f"{file.parent.name}%{file.name}.txt"
    if copy and copy.exists():
        return copy.read_text("utf-8")
    text = subprocess.run(["pdftotext", "-q", file, "-"], capture_output=True, timeout=600).stdout.decode()
    if copy:
        copy.write_text(text, "utf-8")
    return text


def _plain(text: str) -> str:
    """Returns only the letters and digits, with no case or accents."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKD", text).casefold())


@cache
def _script(character: str) -> str:
    character = unicodedata.normalize("NFKC", character)[0]
    is_letter = unicodedata.category(character)[0] in "LM"
    return re.split("[ -]", unicodedata.name(character, ""))[0] if is_letter else ""


def _sound_lines(texts: dict[Path, str]) -> tuple[Lines, dict[str, int]]:
    """Returns the lines to sample from, and for each script the number of files that are left out."""
    lines: Lines = defaultdict(dict)
    unsound: dict[str, int] = defaultdict(int)
    for file, text in texts.items():
        by_script = defaultdict(list)
        for line in text.translate(_DIRECTION_MARKS).splitlines():
            for script in {"LATIN"} if line.isascii() else set(map(_script, line)) - {""}:
                by_script[script].append(line)
        for script, some in by_script.items():
            sound = [unicodedata.normalize("NFKC", line) for line in some if _is_sound(line)]
            if len(sound) < _MIN_SOUND * len(some):
                unsound[script] += 1
            elif usable := [line for line in sound if next(_queries(script, line), None)]:
                lines[script][file] = usable
    return lines, unsound


def _is_sound(line: str) -> bool:
    if _UNSOUND.search(line):
        return False
    if not line.isascii() and any(map(_is_fragment, line.split())):
        return False
    # A wrong character map mixes alphabets within a word.
    scripts = () if line.isascii() else (set(map(_script, word)) for word in re.findall(r"[^\W\d_]+", line))
    return all(len(some - {*_UNSPACED, "HANGUL", "COMBINING"}) < 2 for some in scripts)


def _is_fragment(word: str) -> bool:
    """Whether it starts with a combining mark, or has an Arabic letter that joins to nothing."""
    first, last = (unicodedata.name(word[end], "") for end in (0, -1))
    is_joined = re.search("TATWEEL|MEDIAL FORM|FINAL FORM", first) or re.search(
        "TATWEEL|MEDIAL FORM|INITIAL FORM", last
    )
    return unicodedata.category(word[0])[0] == "M" or bool(is_joined)


def _queries(script: str, line: str) -> Iterator[str]:
    """Yields a line's words of three letters or more, and its phrases of three words."""
    if script in _UNSPACED:  # a reader would not know where the words end either
        for run in ("".join(letters) for name, letters in groupby(line, _script) if name == script):
            yield from (
                run[at : at + 4]
                for at in range(len(run) - 3)
                if _starts_letters(run[at], run[at + 4 : at + 5])
            )
        return
    tokens = [token.strip(".,;:!?()،") for token in line.split()]
    words = [
        token if token and all(_script(letter) == script for letter in token) else "" for token in tokens
    ]
    for at, word in enumerate(words):
        if len(word) >= 3:
            yield word
            if len(phrase := words[at : at + 3]) == 3 and all(phrase):
                yield " ".join(phrase)


def _starts_letters(*characters: str) -> bool:
    return all(unicodedata.category(one)[0] != "M" for one in characters if one)


def _draw(script: str, by_file: dict[Path, list[str]], samples: int) -> list[tuple[Path, str]]:
    """Draws lines evenly from the running text, but at most a tenth of them from one file."""
    draw, files = random.Random(script), list(by_file)
    total = sum(map(len, by_file.values()))
    weights = [min(len(by_file[file]), total / 10) for file in files]
    chosen = draw.choices(files, weights, k=samples)
    return [(file, draw.choice(list(_queries(script, draw.choice(by_file[file]))))) for file in chosen]
