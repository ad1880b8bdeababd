"""Quicker ways to call PDFium, for work on every object or glyph. Both return a pointer as a number."""

import ctypes
from collections.abc import Callable
from typing import Any


def by_address(function: Any) -> Callable[..., Any]:
    """Redeclares a function so that it takes a number wherever it has a pointer."""
    result, *arguments = map(_as_address, (function.restype, *function.argtypes))
    return ctypes.PYFUNCTYPE(result, *arguments)(address_of(function))


def unconverted(function: Any) -> Callable[..., Any]:
    """Redeclares a function so that its arguments are not converted, which halves the time of a call.

    A Python number is passed as a C `int`, so each pointer must be a ctypes object.
    """
    return ctypes.PYFUNCTYPE(_as_address(function.restype))(address_of(function))


def address_of(pointer: Any) -> int:
    return ctypes.cast(pointer, ctypes.c_void_p).value or 0


def _as_address(kind: Any) -> Any:
    return ctypes.c_void_p if hasattr(kind, "contents") else kind
