"""`compare`: do two indices hold the same documents, and give the same answers?"""

from docbarge.search.compare.result import Comparison, Key
from docbarge.search.compare.run import compare

__all__ = ["Comparison", "Key", "compare"]
