"""Scans that were pasted into a document beside its text."""

from zipfile import ZipFile

from docbarge.extract.context import Context, Member
from docbarge.extract.office.package import DAMAGE, pictures

# A sheet of paper from 90 dpi on, either way up. Logos are smaller, and most screens are wider.
_MIN_SIDE = 740
_MIN_RATIO, _MAX_RATIO = 1.2, 1.7


def page_sized_pictures(package: ZipFile, context: Context) -> list[Member]:
    return [picture for picture in pictures(package) if _is_page_sized(picture, context)]


def _is_page_sized(picture: Member, context: Context) -> bool:
    from docbarge.extract.images import dimensions  # most documents have no picture

    context.beat()
    try:
        with picture.open() as stream:
            short, long = sorted(dimensions(stream))
    except DAMAGE:
        return False
    return short >= _MIN_SIDE and _MIN_RATIO <= long / short <= _MAX_RATIO
