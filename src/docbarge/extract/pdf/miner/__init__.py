"""The pdfminer.six engine."""

import logging

# It warns of every oddity in a file. What matters is in the status.
logging.getLogger("pdfminer").setLevel(logging.CRITICAL + 1)
