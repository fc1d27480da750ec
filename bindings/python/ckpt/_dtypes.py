"""NumPy's dtypes as ckpt's types, and as JSON."""

from __future__ import annotations

import contextlib
import ctypes
import functools
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from ._errors import UnsupportedError
from ._library import Field, c_text, check, lib

Dtype = np.dtype[Any]
Ndarray = np.ndarray[Any, Any]

BYTE, STRING, INT64, UINT32, CHAR = 1, 3, 11, 14, 35
BUILTIN = {
    np.dtype(name): number
    for name, number in dict(
        bool=2, int8=8, int16=9, int32=10, int64=INT64, uint8=12, uint16=13, uint32=UINT32,
        uint64=15, float32=16, float64=17, float16=18, complex64=20, complex128=21, S1=CHAR,
        V1=BYTE).items()
}

# What the remaining dtypes are runs of. Anything else, long double too, is stored as bytes.
_UNITS = {"S": (CHAR, 1), "U": (UINT32, 4), "M": (INT64, 8), "m": (INT64, 8)}


def _members(dtype: Dtype) -> list[tuple[str, Dtype, int]]:
    fields: Any = dtype.fields
    return [(name, fields[name][0], fields[name][1]) for name in dtype.names or ()]


def _make_struct(dtype: Dtype, made: ctypes.c_void_p) -> None:
    with contextlib.ExitStack() as stack:
        fields = [Field(c_text(name), offset, math.prod(part.shape),
                        stack.enter_context(c_type(part.base)))
                  for name, part, offset in _members(dtype)]
        check(lib.ckpt_type_struct((Field * len(fields))(*fields), len(fields), dtype.itemsize,
                                   ctypes.byref(made)))


@contextlib.contextmanager
def c_type(dtype: Dtype) -> Iterator[int | None]:
    if dtype in BUILTIN:
        yield BUILTIN[dtype]
        return
    made = ctypes.c_void_p()
    if dtype.names:
        _make_struct(dtype, made)
    else:
        unit, size = _UNITS.get(dtype.kind if dtype.isnative else "", (BYTE, 1))
        check(lib.ckpt_type_contiguous(dtype.itemsize // size, unit, ctypes.byref(made)))
    try:
        yield made.value
    finally:
        lib.ckpt_type_release(made)


def packed(dtype: Dtype) -> Dtype:
    """The dtype without its padding, as a snapshot holds it."""
    if dtype.shape:
        return np.dtype((packed(dtype.base), dtype.shape))
    if dtype.names:
        return np.dtype([(name, packed(part)) for name, part, _ in _members(dtype)])
    return dtype


def _describe(dtype: Dtype) -> Any:
    if dtype.shape:
        return [to_json(dtype.base), dtype.shape]
    if dtype.names is None:
        return dtype.str
    fields: Any = dtype.fields
    return {"names": dtype.names,
            "formats": [to_json(part) for _, part, _ in _members(dtype)],
            "offsets": [offset for _, _, offset in _members(dtype)],
            "titles": [(*fields[name], None)[2] for name in dtype.names],
            "itemsize": dtype.itemsize,
            "aligned": dtype.isalignedstruct}


def _parse(description: Any) -> Dtype:
    spec: Any = description
    if isinstance(description, list):
        spec = (_parse(description[0]), tuple(description[1]))
    elif isinstance(description, dict):
        spec = {**description, "formats": [_parse(part) for part in description["formats"]]}
    dtype: Dtype = np.dtype(spec)
    return dtype


@functools.lru_cache(maxsize=256)
def to_json(dtype: Dtype) -> Any:
    """Refuses a dtype that would come back as another, such as a library's own."""
    description = None if dtype.hasobject else _describe(dtype)
    if description is None or _parse(description) != dtype:
        raise UnsupportedError(f"the dtype {dtype} is not plain data; convert the array with "
                               "astype, or view it as integers")
    return description


def from_json(description: Any) -> Dtype:
    """Never a dtype that holds pointers, whatever a snapshot says."""
    dtype = _parse(description)
    if dtype.hasobject:
        raise UnsupportedError(f"the snapshot describes an array of {dtype}, not of plain data")
    return dtype
