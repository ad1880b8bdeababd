import argparse
from pathlib import Path

from scripts.benchmark import pdfs

parser = argparse.ArgumentParser("python -m scripts.benchmark")
parser.add_argument("--rounds", type=int, default=5, help="interleaved runs of each contender")
benchmarks = parser.add_subparsers(required=True)

one = benchmarks.add_parser("pdfs", help=pdfs.__doc__)
one.add_argument("archive", type=Path)
one.set_defaults(run=pdfs.run)

arguments = vars(parser.parse_args())
arguments.pop("run")(**arguments)
