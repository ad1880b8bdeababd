import io
import struct
import wave

from docbarge.formats.detect.content import type_of
from docbarge.formats.read import read_document
from docbarge.model.records import Status
from tests.formats.opening import noise, opened

SOUND = (b"\xff\xfb\x90\0" + noise(413)) * 3


def mp3(**frames):
    encoded = {name: b"\3" + text.encode() for name, text in frames.items()}
    tag = b"".join(struct.pack(">4sI2x", name.encode(), len(data)) + data for name, data in encoded.items())
    return b"ID3\4\0\0" + bytes([0, 0, len(tag) >> 7, len(tag) & 127]) + tag + SOUND


def read(data):
    return opened(read_document, data, type=type_of(io.BytesIO(data), "a")).reading


def test_tags_are_the_text_and_the_metadata():
    reading = read(
        mp3(TIT2="Hearing, día 2", TPE1="Harbour Board", TDRC="2019-03-04", USLT="eng\0The pilot said no")
    )
    assert (reading.status, reading.title, reading.author) == (Status.OK, "Hearing, día 2", "Harbour Board")
    assert (reading.text, reading.created[:10]) == (
        "Hearing, día 2  Harbour Board  The pilot said no",
        "2019-03-04",
    )


def test_sound_without_tags_is_no_document():
    with wave.open(file := io.BytesIO(), "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(range(256)))
    assert [read(data).status for data in (file.getvalue(), SOUND, b"ID3\4\0\0\xff\xff\0\1")] == [
        Status.UNSUPPORTED
    ] * 3
