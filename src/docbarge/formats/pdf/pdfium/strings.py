"""Strings from PDFium."""

import codecs
import ctypes
from collections.abc import Callable
from functools import cache
from typing import Any


def fetch_string(function: Callable[..., int], *arguments: Any) -> str:
    """Call a function whose last arguments are a buffer for UTF-16 and its size in bytes."""
    size = function(*arguments, None, 0)
    if size <= 2:  # only the terminating NUL
        return ""
    function(*arguments, buffer := buffer_for(size // 2), size)
    return decode(buffer, size // 2 - 1)


def buffer_for(units: int) -> "ctypes.Array[ctypes.c_ushort]":
    return _array_type(units.bit_length())()


@cache  # making a type takes longer than most calls to PDFium
def _array_type(bits: int) -> "type[ctypes.Array[ctypes.c_ushort]]":
    return ctypes.c_ushort * (1 << bits)


def decode(buffer: "ctypes.Array[ctypes.c_ushort]", length: int) -> str:
    return codecs.utf_16_le_decode(memoryview(buffer)[:length], "surrogatepass", True)[0]
