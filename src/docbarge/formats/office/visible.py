"""Rewrites the markup of words that a person sees, but that Tika drops or breaks apart, as ordinary text."""

import io
import posixpath
import re
from collections.abc import Iterator
from functools import partial
from zipfile import ZipFile

from docbarge.formats.office.package import part

_TAG = re.compile(rb"<[^>]*>")
_RUBY_FIELD = re.compile(r" ?EQ \\\* [^()]{0,200}\(\\s\\up ?\d+\(([^()]*)\)[,;]([^()]*)\)")
# The end of a field's header, then its version, its type with its choice, and two numbers.
_DROP_DOWN = re.compile(rb"\0{4}\xff{4}(.).\0\0..", re.DOTALL)
_DROP_DOWN_TYPE = 2
_PROPERTIES = rb"(?:<[^<>]*/>){0,20}"
_RAISED = rb'</w:r><w:r\b[^<>]*><w:rPr>%b<w:vertAlign w:val="superscript"/>%b</w:rPr>' % (
    _PROPERTIES,
    _PROPERTIES,
)
_BEFORE_RAISED = re.compile(
    rb"</w:t>(?:(?<=\d</w:t>)(?=%b<w:t[^<>]*>\d)|(?<=[a-z]{4}</w:t>)(?=%b<w:t[^<>]*>[a-z]<))"
    % (_RAISED, _RAISED)
)
_SPACE = b'<w:t xml:space="preserve"> </w:t>'
_MAX_FIELD = 32 << 10
_MAX_ENTRIES = 25  # as a choice, it means that none has been made


def _element(name: bytes) -> re.Pattern[bytes]:
    """Returns a pattern for an element that is not empty. One that is never closed matches to the end."""
    return re.compile(rb"<%s(?:\s[^>]*)?(?<!/)>.*?(?:</%s>|\Z)" % (name, name), re.DOTALL)


def _attribute(name: bytes, xml: bytes) -> list[bytes]:
    """Returns every value that follows `name=`. They are still escaped, so they can be used as XML text."""
    return [value for _, value in re.findall(rb"""%s=(["'])([^<]*?)\1""" % name, xml)]


def _chosen(entries: list[bytes], numbers: list[bytes]) -> bytes:
    """Returns the entry that the first of the numbers selects, or else the first entry."""
    place = int(numbers[0]) if numbers and numbers[0].isdigit() else 0
    return entries[place] if place < len(entries) else b""


def word_drop_downs(xml: bytes) -> bytes:
    def with_choice(field: re.Match[bytes]) -> bytes:
        if b"<w:ddList" not in field[0]:
            return field[0]
        numbers = _attribute(rb"<w:result w:val", field[0]) or _attribute(rb"<w:default w:val", field[0])
        choice = _chosen(_attribute(rb"<w:listEntry w:val", field[0]), numbers)
        return field[0] + _word_text(choice)

    return _element(b"w:fldChar").sub(with_choice, xml) if b"<w:ddList" in xml else xml


def odf_drop_downs(xml: bytes) -> bytes:
    def as_choice(field: re.Match[bytes]) -> bytes:
        entries = _attribute(rb'"Dropdown_ListEntry" field:value', field[0])
        choice = _chosen(entries, _attribute(rb'"Dropdown_Selected" field:value', field[0]))
        return b" %s " % choice if entries else field[0]

    return _element(b"field:fieldmark").sub(as_choice, xml) if b"Dropdown_ListEntry" in xml else xml


def word_raised_marks(xml: bytes) -> bytes:
    """Sets a raised digit apart from a number, and a raised letter from a word. Each is a note or a power."""
    return _BEFORE_RAISED.sub(rb"\g<0>" + _SPACE, xml) if b'"superscript"' in xml else xml


def word_art(xml: bytes) -> bytes:
    """Adds the text of WordArt, which Word also uses for watermarks."""

    def with_text(picture: re.Match[bytes]) -> bytes:
        return picture[0] + b"".join(map(_word_text, _attribute(rb"<v:textpath\b[^<>]*\sstring", picture[0])))

    return _element(b"w:pict").sub(with_text, xml) if b"<v:textpath" in xml else xml


def _word_text(text: bytes) -> bytes:
    return b'<w:t xml:space="preserve"> %s </w:t>' % text


def _ruby_last(name: bytes, end: bytes, paragraph: bytes, xml: bytes) -> bytes:
    """Moves ruby, which shows how a word is pronounced, from inside the words to a last paragraph."""
    ruby = _element(name)
    texts = dict.fromkeys(_TAG.sub(b"", found) for found in ruby.findall(xml))
    if not texts:
        return xml
    before, found_end, after = ruby.sub(b"", xml).rpartition(end)
    return before + paragraph % b" ".join(texts) + end + after if found_end else xml


word_ruby = partial(_ruby_last, b"w:rt", b"</w:body>", b"<w:p><w:r><w:t>%s</w:t></w:r></w:p>")
odf_ruby = partial(_ruby_last, b"text:ruby-text", b"</office:text>", b"<text:p>%s</text:p>")
xhtml_ruby = partial(_ruby_last, b"r[tp]", b"</body>", b"<p>%s</p>")


def without_ruby_fields(text: str) -> str:
    """Replaces the field codes with which a doc file writes ruby. The ruby follows the text."""
    if "\\up" not in text:
        return text
    ruby = dict.fromkeys(field[1] for field in _RUBY_FIELD.finditer(text))
    return _RUBY_FIELD.sub(r"\2", text) + "\n" + " ".join(ruby)


def doc_drop_downs(streams: list[bytes]) -> Iterator[str]:
    """Yields the entry that each drop-down of a doc file shows. Its data is [MS-DOC]'s FFData."""
    for stream in streams:
        for field in _DROP_DOWN.finditer(stream):
            if field[1][0] & 3 != _DROP_DOWN_TYPE:
                continue
            data, chosen = io.BytesIO(stream[field.end() : field.end() + _MAX_FIELD]), field[1][0] >> 2 & 31
            _counted_text(data), data.read(2)  # its name
            default = _short(data)
            for _ in range(5):  # its format, help, status line and two macros
                _counted_text(data), data.read(2)
            if _short(data) == 0xFFFF:
                count, _ = _short(data), _short(data)
                entries = [_counted_text(data) for _ in range(min(count, _MAX_ENTRIES))]
                yield from entries[default if chosen == _MAX_ENTRIES else chosen :][:1]


def _short(data: io.BytesIO) -> int:
    return int.from_bytes(data.read(2), "little")


def _counted_text(data: io.BytesIO) -> str:
    return data.read(2 * _short(data)).decode("utf-16-le", "ignore")


def slide_comments(package: ZipFile, name: str, slide: bytes) -> bytes:
    """Adds a slide's threaded comments and their replies to it, as a text box."""
    folder, file = posixpath.split(name)
    links = re.findall(rb"<Relationship\s[^>]*>", part(package, f"{folder}/_rels/{file}.rels"))
    paragraphs = []
    for link in (link for link in links if b"/2018/10/relationships/comments" in link):
        target = b"".join(_attribute(rb"\sTarget", link)).decode(errors="replace")
        comments = part(package, posixpath.normpath(posixpath.join("/", folder, target))[1:])
        for paragraph in _element(b"a:p").findall(comments):
            text = _TAG.sub(b"", paragraph.replace(b"<a:br", b" <a:br"))
            paragraphs.append(b"<a:p><a:r><a:t>%s</a:t></a:r></a:p>" % text)
    if not paragraphs:
        return slide
    box = (
        b'<p:sp><p:nvSpPr><p:cNvPr id="0" name=""/><p:cNvSpPr txBox="1"/><p:nvPr/></p:nvSpPr><p:spPr/>'
        b"<p:txBody><a:bodyPr/>%s</p:txBody></p:sp></p:spTree>"
    )
    return slide.replace(b"</p:spTree>", box % b"".join(paragraphs), 1)
