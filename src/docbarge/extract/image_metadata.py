"""What an image says of itself in EXIF, XMP and text chunks. No pixel is decoded for it."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from email.utils import parsedate_to_datetime
from numbers import Number
from typing import Any, BinaryIO

from PIL import ExifTags, Image, PngImagePlugin

from docbarge.extract.metadata import all_of, first_of, iso_date, raw_meta, split_keywords, usable_title
from docbarge.extract.reading import Reading
from docbarge.extract.xmp import xmp_entries

Meta = dict[str, str | list[str]]

# Scanners write a make and a model too, but only a camera has an exposure.
_EXPOSURE = ("exposuretime", "fnumber", "shutterspeedvalue", "aperturevalue", "isospeedratings")
# Places in the file, and blocks that are no text.
_NO_VALUE = re.compile(r".*(Offsets?|ByteCounts?)|GPSInfo|XMLPacket|MakerNote|ColorMap|Raw profile.*|XML:.*")
_EXIF_DATE = re.compile(r"^(\d{4}):(\d\d):")
_PNG_SIGNATURE_SIZE = 8
_PNG_NOTES = (b"tEXt", b"zTXt", b"iTXt", b"eXIf")


def metadata_of(image: Image.Image, file: BinaryIO) -> Meta:
    entries = [("width", str(image.width)), ("height", str(image.height))]
    if image.format == "PNG":
        entries += _png_text(image, file)
    # Programs write broken EXIF into sound images, and Pillow raises exceptions of any class for it.
    with suppress(Exception):
        entries.extend(_exif_entries(image))
    if isinstance(packet := image.info.get("xmp"), bytes):
        entries += xmp_entries(packet)
    entries.append(("comment", _as_text(image.info.get("comment"))))
    return raw_meta((key, value) for key, value in entries if not _NO_VALUE.fullmatch(key))


def is_photograph(meta: Meta) -> bool:
    return any(f"exif:{name}" in meta for name in _EXPOSURE)


def with_metadata(reading: Reading, meta: Meta) -> Reading:
    titles = (usable_title(first_of(meta, key)) for key in ("dc:title", "exif:xptitle", "title"))
    descriptions = (
        "dc:description",
        "exif:imagedescription",
        "description",
        "exif:xpcomment",
        "exif:xpsubject",
    )
    return replace(
        reading,
        title=next(filter(None, titles), ""),
        author="; ".join(all_of(meta, "dc:creator", "exif:artist", "exif:xpauthor", "author")),
        description=first_of(meta, *descriptions),
        keywords=split_keywords(all_of(meta, "dc:subject", "exif:xpkeywords", "keywords")),
        created=next(filter(None, _dates(meta)), ""),
        meta=meta,
    )


def _dates(meta: Meta) -> Iterator[str]:
    taken = first_of(meta, "exif:datetimeoriginal")
    others = ("xmp:createdate", "exif:datetimedigitized", "creation time", "exif:datetime")
    for value in (
        taken + first_of(meta, "exif:offsettimeoriginal"),
        taken,
        *(first_of(meta, key) for key in others),
    ):
        yield iso_date(_EXIF_DATE.sub(r"\1-\2-", value))
        with suppress(ValueError, OverflowError):  # PNG recommends the form that mail uses
            yield iso_date(parsedate_to_datetime(value))


def _png_text(image: Image.Image, file: BinaryIO) -> list[tuple[str, str]]:
    """Chunks may follow the pixels, which Pillow would decode to get there. Adds to the image's `info`."""
    chunks = PngImagePlugin.PngStream(file)
    file.seek(_PNG_SIGNATURE_SIZE)
    with suppress(Exception):  # damage shows when the pixels are read
        while (chunk := chunks.read())[0] != b"IEND":
            kind, start, length = chunk
            if kind in _PNG_NOTES:
                chunks.call(kind, start, length)
            file.seek(start + length + 4)  # past the checksum
    image.info.update(chunks.im_info)
    return [(key, str(value)) for key, value in chunks.im_text.items()]


def _exif_entries(image: Image.Image) -> Iterator[tuple[str, str]]:
    exif = Image.Image.getexif(image)  # PNG's own method decodes the pixels
    yield from _named(exif, ExifTags.TAGS)
    yield from _named(exif.get_ifd(ExifTags.IFD.Exif), ExifTags.TAGS)
    yield from _named(exif.get_ifd(ExifTags.IFD.GPSInfo), ExifTags.GPSTAGS)


def _named(tags: Mapping[int, Any], names: Mapping[int, str]) -> Iterator[tuple[str, str]]:
    for number, value in tags.items():
        if name := names.get(number):
            yield f"exif:{name}", _tag_text(name, value)


def _tag_text(name: str, value: Any) -> str:
    if name.startswith("XP") and not isinstance(value, str):  # as Windows Explorer writes them
        return bytes(value).decode("utf-16-le", "replace")
    if name == "UserComment" and isinstance(value, bytes):
        charset, text = value[:8], value[8:]
        if charset.startswith(b"UNICODE"):
            is_big_endian = text[::2].count(0) > text[1::2].count(0)
            return text.decode("utf-16-be" if is_big_endian else "utf-16-le", "replace")
        return _as_text(text)
    if isinstance(value, str):
        return _as_text(value.encode("latin-1", "replace"))  # which is how Pillow decoded it
    if isinstance(value, tuple):
        return " ".join(str(part) for part in value if isinstance(part, Number))
    return str(value) if isinstance(value, Number) else ""


def _as_text(value: object) -> str:
    """EXIF says ASCII. Programs write UTF-8, and older ones Windows-1252."""
    if not isinstance(value, bytes):
        return ""
    try:
        return value.decode()
    except UnicodeDecodeError:
        return value.decode("cp1252", "replace")
