"""Calling PDFium with plain addresses. For work on every object or glyph, that is several times faster."""

import ctypes
from collections.abc import Callable
from typing import Any


def by_address(function: Any) -> Callable[..., Any]:
    """Redeclares a function so that it takes and returns a number wherever it has a pointer."""
    result, *arguments = (
        ctypes.c_void_p if hasattr(kind, "contents") else kind
        for kind in (function.restype, *function.argtypes)
    )
    return ctypes.PYFUNCTYPE(result, *arguments)(address_of(function))


def address_of(pointer: Any) -> int:
    return ctypes.cast(pointer, ctypes.c_void_p).value or 0
