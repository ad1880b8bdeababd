#!/usr/bin/env python3
"""Print a three-column record (folder, file name, text) for each file under a folder.

loaders/load_pdf_files.py DIR [options of `docbarge extract`] > records.tsv
"""

import sys

from docbarge.cli.main import main

if __name__ == "__main__":
    if sys.argv[1:] in ([], ["-h"], ["--help"]):
        sys.exit(__doc__)
    main(["extract", "--plain", *sys.argv[1:], "-"])
