"""The compression in which Outlook stores a body as RTF."""

_WINDOW = 4096
_HEADER = 16
# The initial content of the sliding window that compressed RTF uses.
_PRESET = (
    rb"{\rtf1\ansi\mac\deff0\deftab720{\fonttbl;}{\f0\fnil \froman \fswiss \fmodern \fscript \fdecor "
    rb"MS Sans SerifSymbolArialTimes New RomanCourier{\colortbl\red0\green0\blue0"
    b"\r\n"
    rb"\par \pard\plain\f0\fs20\b\i\u\tab\tx"
)


def decompress(data: bytes) -> bytes:
    """Decompresses as much of a compressed RTF body as possible.

    The compressed-rtf package is not used, because it returns nothing for a damaged or truncated body.
    """
    if data[8:12] == b"MELA":  # stored uncompressed
        return data[_HEADER:]
    # Start with a window of zeros, so that a reference to a part that was never written stays in range.
    output = bytearray(_WINDOW) + _PRESET
    start, position, flags = len(output), _HEADER, 1
    while position < len(data):
        if flags == 1:
            flags, position = data[position] | 0x100, position + 1
            continue
        if flags & 1:
            offset, length = divmod(int.from_bytes(data[position : position + 2]), 16)
            if not (distance := (len(output) - offset) % _WINDOW):
                break
            for _ in range(length + 2):
                output.append(output[-distance])
        else:
            output.append(data[position])
        flags, position = flags >> 1, position + 1 + (flags & 1)
    return bytes(output[start:])
