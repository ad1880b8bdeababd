"""`compare`: do two indices hold the same documents, and give the same answers?"""

from docbarge.compare.result import Comparison, Key
from docbarge.compare.run import compare

__all__ = ["Comparison", "Key", "compare"]
