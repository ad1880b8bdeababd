"""Reads the tags of an audio file, such as its title, artist and lyrics. Speech is not transcribed."""

from typing import BinaryIO

from tinytag import TinyTag, TinyTagException

from docbarge.formats.api import Context, Reading, is_disk_error
from docbarge.formats.metadata import all_of, first_of, iso_date, raw_meta, split_keywords, usable_title
from docbarge.model.records import Status
from docbarge.text import flatten

_SHOWN = (
    "title",
    "artist",
    "albumartist",
    "album",
    "composer",
    "conductor",
    "lyricist",
    "publisher",
    "comment",
    "description",
    "lyrics",
)


def read_audio(file: BinaryIO, context: Context) -> Reading:
    try:
        tags = TinyTag.get(file_obj=file, duration=False).as_dict()
    except TinyTagException as error:
        if error.__cause__ and is_disk_error(error.__cause__):
            raise error.__cause__ from None
        tags = {}
    listed = {key: value for key, value in tags.items() if isinstance(value, list)}
    meta = raw_meta((key, value) for key, values in listed.items() for value in values)
    text = flatten("\n".join(dict.fromkeys(value for key in _SHOWN for value in listed.get(key, ()))))
    return Reading(
        Status.OK if text else Status.UNSUPPORTED,
        text=text,
        title=usable_title(first_of(meta, "title")),
        author="; ".join(all_of(meta, "artist", "albumartist", "composer")),
        keywords=split_keywords(all_of(meta, "genre")),
        created=iso_date(first_of(meta, "year")),
        meta=meta,
    )
