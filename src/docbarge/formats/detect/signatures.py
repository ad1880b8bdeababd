"""The types that a file's first bytes tell."""

import re

from docbarge.formats.registry import OLE, TAR, TIFF, ZIP

# Each is long or odd enough that no text starts with it.
_SIGNATURES = {
    ZIP: rb"(?:PK\x07\x08|PK00)?PK\x03\x04|PK\x05\x06",
    OLE: rb"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1",
    TAR: rb".{257}ustar(?:\x00|  \x00)",
    "application/gzip": rb"\x1f\x8b\x08",
    "application/x-bzip2": rb"BZh[1-9](?:1AY&SY|\x17rE8P\x90)",
    "application/x-xz": rb"\xfd7zXZ\x00",
    "application/x-7z-compressed": rb"7z\xbc\xaf\x27\x1c",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/png": rb"\x89PNG\r\n\x1a\n",
    "image/x-canon-cr2": rb"II\*\x00....CR\x02",
    TIFF: rb"II[*+]\x00|MM\x00[*+]",
    "image/gif": rb"GIF8[79]a.[\x00-\x1f]",
    "image/bmp": rb"BM.{12}[\x0c\x28\x34\x38\x40\x6c\x7c]\x00\x00\x00",
    "image/webp": rb"RIFF....WEBPVP8",
    "image/avif": rb"\x00...ftypavi[fs]",
    "image/jp2": rb"\x00\x00\x00\x0cjP  \r\n\x87\n|\xff\x4f\xff\x51",
    "image/x-portable-anymap": rb"P[1-6][ \r]?\n(?:#[^\n]*\n)*\d+\s+\d+\s|P[4-6] \d+ \d+(?: 255)?\n",
    "image/x-pcx": rb"\x0a[\x02-\x05]\x01[\x01\x02\x04\x08]\x00\x00",
    "image/x-dcx": rb"\xb1\x68\xde\x3a",
    "image/vnd.adobe.photoshop": rb"8BPS\x00\x01",
    "application/rtf": rb"(?:\xef\xbb\xbf)?\s*\{\\rtf",
    "application/vnd.wordperfect": rb"\xffWPC....\x01\x0a",
    "application/vnd.ms-excel": rb"\x09[\x00\x02\x04\x08][\x04\x06\x08\x10]\x00..[\x10\x20\x40\0][\0\1]",
    "application/msword": rb"[\x9b\xdb]\xa5[\x21\x2d]\x00",
    "application/vnd.ms-htmlhelp": rb"ITSF\x03\x00\x00\x00",
    "application/x-msaccess": rb"\x00\x01\x00\x00Standard (?:Jet|ACE) DB",
    "application/vnd.ms-tnef": rb"\x78\x9f\x3e\x22",
    "application/x-rar-compressed": rb"Rar!\x1a\x07",
    "application/vnd.ms-outlook-pst": rb"!BDN....S[MO]",
    "application/x-outlook-express": rb"\xcf\xad\x12\xfe",
    "application/vnd.lotus-notes": rb"\x1a\x00\x00[\x03\x04]\x00\x00",
    "application/onenote": rb"\xe4\x52\x5c\x7b\x8c\xd8\xa7\x4d",
    "image/vnd.djvu": rb"AT&TFORM....DJV",
    "application/postscript": rb"\x04?%!(?:PS(?!-AdobeFont)|\r?\n)|\xc5\xd0\xd3\xc6",
    "application/x-dvi": rb"\xf7\x02\x01\x83\x92\xc0",
    "application/x-mobipocket-ebook": rb".{31}\x00.{28}(?:BOOKMOBI|TEXtREAd)",
    "application/x-mswrite": rb"[\x31\x32]\xbe\x00\x00\x00\xab",
    "application/vnd.lotus-1-2-3": rb"\0\0\x02\0[\x04-\x06]\x04|\0\0\x1a\0[\0-\x05]\x10\x04\0",
    "application/vnd.lotus-wordpro": rb"WordPro[\x00\r]\x00",
    "application/x-adobe-indesign": rb"\x06\x06\xed\xf5\xd8\x1d\x46\xe5",
    "application/vnd.framemaker": rb"<MakerFile \d",
    "application/warc": rb"WARC/[01]\.\d+\r\nWARC-",
    "application/zstd": rb"\x28\xb5\x2f\xfd",
    "application/x-lz4": rb"\x04\x22\x4d\x18",
    "application/x-lzip": rb"LZIP\x01",
    "application/x-lzop": rb"\x89LZO\x00",
    "application/x-compress": rb"\x1f\x9d[\x89-\x90]",
    "application/vnd.ms-cab-compressed": rb"MSCF\x00\x00\x00\x00",
    "application/x-cpio": rb"07070[127][0-9A-Fa-f]{70}",
    "application/x-lzh-compressed": rb"..-lh[0-7d]-...[\x00-\x08]",
    "application/x-stuffit": rb"SIT!.{6}rLau|StuffIt \(c\)1997",
    "application/x-iso9660-image": rb".{32768}[\x00\x01](?:CD001|BEA01)\x01",
    "application/x-unix-archive": rb"!<arch>\n",
}
_ANY = re.compile(b"|".join(b"(%s)" % pattern for pattern in _SIGNATURES.values()), re.DOTALL)
_TYPES = tuple(_SIGNATURES)
_OLD_TAR = re.compile(rb"[^\x00].{99}[0-7 ]{6}[ \x000-7][ \x00].{40}([0-7 ]{6})", re.DOTALL)
_DBASE = re.compile(rb"[\x03\x30\x31\x83\x8b\xf5].[\x01-\x0c][\x01-\x1f].{28}\w.{9}\x00[A-Z]", re.DOTALL)


def signed_type(head: bytes) -> str:
    """The type that the first bytes prove, or nothing."""
    match = _ANY.match(head)
    return _TYPES[match.lastindex - 1] if match and match.lastindex else ""


def binary_type(head: bytes) -> str:
    """The type of what is not text, or nothing. These signatures are too short to rule out text."""
    if _is_old_tar(head):
        return TAR
    if _DBASE.match(head):
        return "application/x-dbf"
    import filetype  # most files never get here, and it takes 20 ms to load
    from filetype.types import ARCHIVE, AUDIO, FONT, IMAGE, VIDEO

    found = filetype.match(head, (*IMAGE, *AUDIO, *VIDEO, *FONT, *ARCHIVE))
    # It knows some of the types above by fewer bytes, and so would find them in junk.
    return found.mime if found and found.mime not in _SIGNATURES else ""


def _is_old_tar(head: bytes) -> bool:
    """Before POSIX, a header had a checksum and no mark."""
    match = _OLD_TAR.match(head)
    checksum = sum(head[:148]) + 8 * ord(" ") + sum(head[156:512]) if match else 0
    return match is not None and match[1].strip().lstrip(b"0") == b"%o" % checksum
