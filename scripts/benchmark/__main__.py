import argparse
import compileall
from pathlib import Path
from types import ModuleType

import docbarge
from scripts.benchmark import (
    against,
    answers,
    embedding,
    engines,
    exports,
    growth,
    large,
    long_pdf,
    mailbox,
    many_passages,
    markup,
    mixed,
    objects,
    office,
    page,
    pdfs,
    permissions,
    pictures,
    questions,
    reruns,
    scans,
    small,
    spark,
    values,
    walking,
    words,
    worn,
)

parser = argparse.ArgumentParser("python -m scripts.benchmark")
parser.add_argument("--rounds", type=int, default=5, help="interleaved runs of each contender")
benchmarks = parser.add_subparsers(required=True)


def add(name: str, module: ModuleType, *paths: str) -> argparse.ArgumentParser:
    one = benchmarks.add_parser(name, help=module.__doc__)
    one.set_defaults(run=module.run)
    for path in paths:
        one.add_argument(path, type=Path)
    return one


add("against", against).add_argument("commit")
race = add("pdfs", pdfs, "archive")
race.add_argument("--against", nargs="*", choices=pdfs.PEERS, default=list(pdfs.PEERS))
race.add_argument("--twice", action="store_true", help="also load two copies of the files")
race.add_argument("--commit", help="also measure this one")
race.add_argument("--chart", type=Path, help="an SVG file to write")
add("long", long_pdf, "file")
add("mixed", mixed, "archive").add_argument(
    "--generate", type=int, default=0, metavar="FILES", help="make this many files from the folder's PDFs"
)
add("html", markup, "archive")
documents = add("office", office)
documents.add_argument("archive", type=Path, nargs="?", help="without it, files of ordinary sizes are made")
documents.add_argument("--files", type=int, default=150)
documents.add_argument("--kinds", nargs="+", choices=office.KINDS, default=list(office.KINDS))
ocr = add("scans", scans, "archive")
ocr.add_argument("--pages", type=int, default=24)
ocr.add_argument("--one-worker", action="store_true", help="also see what more workers gain")
ocr.add_argument("--commit", help="also measure this one")
hard = add("worn", worn, "archive")
hard.add_argument("--languages", nargs="+", default=worn.LANGUAGES)
hard.add_argument("--pages", type=int, default=4, help="of each language")
hard.add_argument("--seed", type=int, default=1)
hard.add_argument("--commit", help="also measure this one")
add("spark", spark, "archive")
add("growth", growth).add_argument("--files", type=int, default=10_000)
add("page", page, "archive").add_argument("--documents", type=int, default=200_000)
add("exports", exports).add_argument("--documents", type=int, default=200_000)
as_user = add("permissions", permissions)
as_user.add_argument("--documents", type=int, default=200_000)
as_user.add_argument("--files", type=int, default=20_000)
add("engines", engines).add_argument("--records", type=int, default=200_000)
nights = add("reruns", reruns)
nights.add_argument("--files", type=int, nargs="+", default=[100_000, 1_000_000])
nights.add_argument(
    "--manifest", action="store_true", help="also with a manifest that has a row for each file"
)
add("s3", objects, "archive").add_argument("--objects", type=int, default=100_000)
texts = add("small", small)
texts.add_argument("--records", type=int, default=60_000, help="for `index` against plain bulks")
texts.add_argument("--files", type=int, default=100_000, help="for `ingest` against `index`")
add("mailbox", mailbox).add_argument("--megabytes", type=int, default=500)
add("walking", walking)
add("pictures", pictures, "archive").add_argument("--photographs", type=Path, help="a folder of JPEG files")
limits = add("large", large)
limits.add_argument("--megabytes", type=int, default=2048, help="of the PST and of the RAR")
limits.add_argument("--heap", default="768m", help="the node's")
found = add("words", words, "archive")
found.add_argument("--samples", type=int, default=1000, help="queries for each script")
found.add_argument("--texts", type=Path, help="a folder that keeps pdftotext's texts for the next run")
exact = add("values", values, "archive")
exact.add_argument("--samples", type=int, default=300, help="queries for each kind of value")
judged = add("questions", questions, "sets")
judged.add_argument("--most", type=int, default=400, help="questions of each set")
for with_model in (judged, add("answers", answers, "archive"), add("embedding", embedding, "archive")):
    with_model.add_argument("--model")
add("passages", many_passages, "archive").add_argument("--passages", type=int, default=1_000_000)

# An installed package has its bytecode, and a checkout may be told to keep none.
compileall.compile_dir(Path(docbarge.__file__).parent, quiet=1)
arguments = vars(parser.parse_args())
arguments.pop("run")(**arguments)
