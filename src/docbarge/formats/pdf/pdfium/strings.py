"""Strings from PDFium."""

import ctypes
from collections.abc import Callable
from typing import Any


def fetch_string(function: Callable[..., int], *arguments: Any) -> str:
    """Call a function whose last arguments are a buffer for UTF-16 and its size in bytes."""
    size = function(*arguments, None, 0)
    if size <= 2:  # only the terminating NUL
        return ""
    buffer = (ctypes.c_ushort * (size // 2))()
    function(*arguments, buffer, size)
    return decode(buffer, size // 2 - 1)


def decode(buffer: "ctypes.Array[ctypes.c_ushort]", length: int) -> str:
    return str(memoryview(buffer)[:length], "utf-16-le", "surrogatepass")
