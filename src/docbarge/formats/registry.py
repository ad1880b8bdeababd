"""The known types: each one's family, and the suffixes that name it."""

from enum import Enum, auto

PDF = "application/pdf"
EMPTY = "inode/x-empty"
UNKNOWN = "application/octet-stream"
PLAIN = "text/plain"
JSON = "application/json"
MARKDOWN = "text/markdown"
CSV = "text/csv"
TSV = "text/tab-separated-values"
XML = "application/xml"
SVG = "image/svg+xml"
HTML = "text/html"
XHTML = "application/xhtml+xml"
MAIL = "message/rfc822"
MHTML = "multipart/related"
MAILBOX = "application/mbox"
OUTLOOK = "application/vnd.ms-outlook"
OLE = "application/x-ole-storage"
LOCKED_OOXML = "application/x-tika-ooxml-protected"
ZIP = "application/zip"
TAR = "application/x-tar"
TIFF = "image/tiff"
CAMERA_RAW = "image/x-raw"
OOXML = "application/vnd.openxmlformats-officedocument."
ODF = "application/vnd.oasis.opendocument."


class Family(Enum):
    PDF = auto()
    OFFICE = auto()
    OUTLOOK = auto()
    HTML = auto()
    TEXT = auto()
    IMAGE = auto()
    ZIP = auto()
    TAR = auto()
    SEVEN_ZIP = auto()
    COMPRESSED = auto()
    MAIL = auto()
    MAILBOX = auto()
    NO_READER = auto()  # holds documents or text, so leaving it unread is a failure
    NONE = auto()  # not a document


# A suffix that other formats share, such as .key or .pub, is left out: it would make them corrupt documents.
_TYPES: dict[Family, dict[str, str]] = {
    Family.PDF: {PDF: "pdf"},
    Family.OFFICE: {
        "application/msword": "doc dot",
        "application/vnd.ms-excel": "xls xlt",
        "application/vnd.ms-powerpoint": "ppt pps",
        "application/vnd.visio": "vsd",
        "application/x-mspublisher": "",
        OLE: "",
        LOCKED_OOXML: "",
        f"{OOXML}wordprocessingml.document": "docx",
        f"{OOXML}wordprocessingml.template": "dotx",
        f"{OOXML}spreadsheetml.sheet": "xlsx",
        f"{OOXML}spreadsheetml.template": "xltx",
        f"{OOXML}presentationml.presentation": "pptx",
        f"{OOXML}presentationml.slideshow": "ppsx",
        f"{OOXML}presentationml.template": "potx",
        "application/vnd.ms-word.document.macroenabled.12": "docm",
        "application/vnd.ms-word.template.macroenabled.12": "dotm",
        "application/vnd.ms-excel.sheet.macroenabled.12": "xlsm",
        "application/vnd.ms-excel.template.macroenabled.12": "xltm",
        "application/vnd.ms-excel.addin.macroenabled.12": "xlam",
        "application/vnd.ms-excel.sheet.binary.macroenabled.12": "xlsb",
        "application/vnd.ms-powerpoint.presentation.macroenabled.12": "pptm",
        "application/vnd.ms-powerpoint.slideshow.macroenabled.12": "ppsm",
        "application/vnd.ms-powerpoint.template.macroenabled.12": "potm",
        "application/vnd.ms-powerpoint.addin.macroenabled.12": "ppam",
        "application/vnd.ms-visio.drawing": "vsdx",
        "application/vnd.ms-visio.template": "vstx",
        "application/vnd.ms-visio.stencil": "vssx",
        "application/vnd.ms-visio.drawing.macroenabled.12": "vsdm",
        "application/vnd.ms-xpsdocument": "xps oxps",
        "application/vnd.ms-wordml": "",
        "application/vnd.ms-word2006ml": "",
        "application/vnd.ms-spreadsheetml": "",
        f"{ODF}text": "odt",
        f"{ODF}text-template": "ott",
        f"{ODF}text-master": "odm",
        f"{ODF}spreadsheet": "ods",
        f"{ODF}spreadsheet-template": "ots",
        f"{ODF}presentation": "odp",
        f"{ODF}presentation-template": "otp",
        f"{ODF}graphics": "odg",
        f"{ODF}flat.text": "fodt",
        f"{ODF}flat.spreadsheet": "fods",
        f"{ODF}flat.presentation": "fodp",
        "application/vnd.sun.xml.writer": "sxw",
        "application/epub+zip": "epub",
        "application/x-ibooks+zip": "ibooks",
        "application/vnd.apple.pages": "pages",
        "application/vnd.apple.numbers": "numbers",
        "application/vnd.apple.keynote": "",
        "application/vnd.apple.iwork": "",
        "application/vnd.adobe.indesign-idml-package": "idml",
        "application/rtf": "rtf",
        "application/vnd.wordperfect": "wpd wp5 wp6",
        "application/x-hwp-v5": "hwp",
        "application/x-quattro-pro": "qpw",
        "application/vnd.ms-htmlhelp": "chm",
        "application/x-dbf": "",
        "application/x-msaccess": "accdb",
        "application/vnd.ms-tnef": "",
    },
    Family.OUTLOOK: {OUTLOOK: "msg oft"},
    Family.HTML: {HTML: "html htm shtml", XHTML: "xhtml xht"},
    Family.TEXT: {
        PLAIN: "txt text rst tex",
        MARKDOWN: "md markdown mdown mkd mdx",
        CSV: "csv",
        TSV: "tsv",
        XML: "xml",
        SVG: "svg",
        JSON: "json jsonl ndjson geojson ipynb",
    },
    Family.IMAGE: {
        "image/jpeg": "jpg jpeg",
        "image/png": "png",
        TIFF: "tif tiff",
        "image/gif": "gif",
        "image/bmp": "bmp",
        "image/webp": "webp",
        "image/avif": "avif",
        "image/jp2": "jp2",
        "image/x-portable-anymap": "pbm pgm ppm pnm",
        "image/x-pcx": "pcx",
        "image/x-dcx": "dcx",
        "image/x-icon": "",
        "image/x-tga": "tga",
        "image/vnd.adobe.photoshop": "psd",
    },
    Family.ZIP: {ZIP: "zip"},
    Family.TAR: {TAR: "tar"},
    Family.SEVEN_ZIP: {"application/x-7z-compressed": "7z"},
    Family.COMPRESSED: {
        "application/gzip": "gz tgz",
        "application/x-bzip2": "bz2 tbz2",
        "application/x-xz": "xz txz",
    },
    Family.MAIL: {MAIL: "eml", MHTML: "mht mhtml"},
    Family.MAILBOX: {MAILBOX: "mbox"},
    Family.NO_READER: {
        "application/x-rar-compressed": "rar",
        "application/vnd.ms-outlook-pst": "pst ost",
        "application/x-outlook-express": "dbx",
        "application/vnd.lotus-notes": "nsf",
        "application/onenote": "one",
        "image/vnd.djvu": "djvu djv",
        "application/postscript": "",
        "application/x-dvi": "dvi",
        "application/x-mobipocket-ebook": "mobi azw azw3",
        "application/x-mswrite": "wri",
        "application/vnd.lotus-1-2-3": "wk1 wk3 wk4",
        "application/vnd.lotus-wordpro": "lwp",
        "application/x-adobe-indesign": "indd",
        "application/vnd.framemaker": "",
        "application/x-webarchive": "webarchive",
        "application/warc": "warc",
        "application/zstd": "zst",
        "application/x-lz4": "lz4",
        "application/x-lzip": "lz",
        "application/x-lzma": "lzma",
        "application/x-lzop": "lzo",
        "application/x-compress": "",
        "application/x-iso9660-image": "iso",
        "application/x-apple-diskimage": "dmg",
        "application/vnd.ms-cab-compressed": "cab",
        "application/x-cpio": "cpio",
        "application/x-arj": "arj",
        "application/x-lzh-compressed": "lzh lha",
        "application/x-stuffit": "sit sitx",
    },
    Family.NONE: {CAMERA_RAW: "cr2 cr3 nef nrw arw sr2 srf dng pef srw erf 3fr kdc dcr mef iiq orf rw2 raf"},
}
_FAMILIES = {mime: family for family, types in _TYPES.items() for mime in types}
_BY_SUFFIX = {
    suffix: mime for types in _TYPES.values() for mime, names in types.items() for suffix in names.split()
}


def family_of(mime: str) -> Family:
    return _FAMILIES.get(mime) or (Family.OFFICE if mime.startswith(ODF) else Family.NONE)


def type_by_name(name: str) -> str:
    return _BY_SUFFIX.get(suffix_of(name), UNKNOWN)


def suffix_for(mime: str) -> str:
    """The usual one, if the type has any."""
    return _TYPES[family_of(mime)].get(mime, "").partition(" ")[0]


def suffix_of(name: str) -> str:
    """In lower case, without the dot."""
    stem, _, suffix = name.rstrip().rpartition("/")[2].rpartition(".")
    return suffix.lower() if stem else ""
