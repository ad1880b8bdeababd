import argparse
from pathlib import Path

from scripts.benchmark import engines, markup, pdfs, reruns, scans, walking

parser = argparse.ArgumentParser("python -m scripts.benchmark")
parser.add_argument("--rounds", type=int, default=5, help="interleaved runs of each contender")
benchmarks = parser.add_subparsers(required=True)

one = benchmarks.add_parser("pdfs", help=pdfs.__doc__)
one.add_argument("archive", type=Path)
one.add_argument("--against", nargs="*", choices=pdfs.PEERS, default=list(pdfs.PEERS))
one.add_argument("--twice", action="store_true", help="also load two copies of the files")
one.set_defaults(run=pdfs.run)

one = benchmarks.add_parser("html", help=markup.__doc__)
one.add_argument("archive", type=Path)
one.set_defaults(run=markup.run)

one = benchmarks.add_parser("scans", help=scans.__doc__)
one.add_argument("archive", type=Path)
one.add_argument("--pages", type=int, default=24)
one.set_defaults(run=scans.run)

one = benchmarks.add_parser("engines", help=engines.__doc__)
one.add_argument("--records", type=int, default=200_000)
one.set_defaults(run=engines.run)

one = benchmarks.add_parser("reruns", help=reruns.__doc__)
one.add_argument("--files", type=int, nargs="+", default=[100_000, 1_000_000])
one.set_defaults(run=reruns.run)

benchmarks.add_parser("walking", help=walking.__doc__).set_defaults(run=walking.run)

arguments = vars(parser.parse_args())
arguments.pop("run")(**arguments)
