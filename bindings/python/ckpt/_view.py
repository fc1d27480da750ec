"""A stored region, as an array that is read when it is indexed, or as the items of a buffer."""

from __future__ import annotations

import ctypes
import functools
import math
import operator
import os
from collections.abc import Iterator
from typing import Any, Callable

import numpy as np

from . import _dtypes
from ._dtypes import Dtype, Ndarray
from ._errors import MismatchError, UnsupportedError
from ._library import DIMS_MAX, FIXED_REGION, ORDERS, check, lib
from ._reader import GAPS, Owned, Range, ViewInfo, numpy_description, reader


def _expand(key: Any, ndim: int) -> list[Any]:
    """One entry for each axis, and None where one is to be added."""
    parts = list(key) if isinstance(key, tuple) else [key]
    missing = ndim - sum(part is not None and part is not Ellipsis for part in parts)
    ellipses = [index for index, part in enumerate(parts) if part is Ellipsis]
    if missing < 0 or len(ellipses) > 1:
        raise IndexError(f"too many indices for an array of {ndim} dimensions")
    at = ellipses[0] if ellipses else len(parts)
    return parts[:at] + [slice(None)] * missing + parts[at + 1:]


def _range(part: Any, extent: int) -> Range:
    if isinstance(part, slice):
        picked = range(extent)[part]
        return Range(picked.start if picked else 0, len(picked),
                     picked.step if len(picked) > 1 else 1)
    if not isinstance(part, (int, np.integer)) or isinstance(part, bool):
        raise UnsupportedError("a stored array takes integers, slices, None and ...; for other "
                               "indexing, read it first with [...]")
    if not -extent <= part < extent:
        raise IndexError(f"index {part} is out of bounds for an axis of size {extent}")
    return Range(operator.index(part) % extent, 1, 1)


class Array:
    """An array in a snapshot. Indexing reads just that part, and gives a NumPy array."""

    def __init__(self, name: str, open_view: Callable[[], tuple[Owned, ViewInfo]],
                 form: Any = None) -> None:
        """`form` is the dtype, shape and order that a Python job gave it. The view is opened on
        first use, so that one array of a large dict does not pay for the others.
        """
        self.name = name
        self._open_view, self._form = open_view, form

    @functools.cached_property
    def _opened(self) -> tuple[Owned, ViewInfo]:
        return self._open_view()

    @functools.cached_property
    def _axes(self) -> tuple[int, ...]:
        info = self._opened[1]
        return tuple(info.shape[:info.ndims])

    @property
    def _order(self) -> Any:
        return self._form[2] if self._form else ORDERS[self._opened[1].order]

    @functools.cached_property
    def dtype(self) -> Dtype:
        if self._form:
            return _dtypes.from_json(self._form[0])
        dtype: Dtype = np.dtype(numpy_description(self._opened[1].type))
        return dtype

    @functools.cached_property
    def shape(self) -> tuple[int, ...]:
        if not self._form:
            return self._axes
        shape = tuple(self._form[1])
        if not self._opened[1].block:
            return shape
        # The form has one rank's shape, with its ghost cells.
        return self._axes[:len(shape)] if self._order == "C" else self._axes[-len(shape):]

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("an array of 0 dimensions has no length")
        return self.shape[0]

    def __iter__(self) -> Iterator[Any]:
        """Reads a few MiB at a time, since each read decodes whole chunks."""
        rows = max(1, (4 << 20) * len(self) // max(1, self.size * self.dtype.itemsize))
        for first in range(0, len(self), rows):
            yield from self[first:first + rows]

    def __repr__(self) -> str:
        return f"<ckpt.Array {self.name!r}: {self.shape} of {self.dtype}>"

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Ndarray:
        if copy is False:
            raise ValueError("a stored array cannot be had without a copy")
        return np.asarray(self[...], dtype)

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, str):
            return self[...][key]
        if self._form and not 0 < self.ndim <= DIMS_MAX:  # stored with no shape
            return self._read(None, self.shape)[key]
        parts = _expand(key, self.ndim)
        ranges = list(map(_range, [part for part in parts if part is not None], self.shape))
        block = self._read(self._with_inner_axes(ranges), [each.count for each in ranges])
        rest: Any = [part if part is None else slice(None) if isinstance(part, slice) else 0
                     for part in parts]
        return block[tuple(rest)]

    def _with_inner_axes(self, ranges: list[Range]) -> Any:
        """The view of an array of strings has one more axis: their characters."""
        if len(self._axes) > self.ndim and self._order == "C":
            ranges = [*ranges, Range(0, self._axes[-1], 1)]
        elif len(self._axes) > self.ndim:
            ranges = [Range(0, self._axes[0], 1), *ranges]
        return (Range * len(ranges))(*ranges)

    def _read(self, ranges: Any, shape: Any) -> Ndarray:
        block = np.empty(shape, _dtypes.packed(self.dtype), self._order)
        if block.nbytes and GAPS == check(
                reader().ckpt_view_read(self._opened[0], ranges, block.ctypes.data, block.nbytes)):
            raise MismatchError(f"no rank saved some of these cells of '{self.name}'; read a "
                                "smaller part, or a rank's block with snapshot.rank(N)")
        if block.dtype == self.dtype:
            return block
        padded = np.zeros_like(block, self.dtype)
        padded[...] = block
        return padded


def _unpack_strings(buffer: Owned, count: int) -> list[str | None]:
    strings = (ctypes.c_char_p * count)()
    check(reader().ckpt_unpack_exact(buffer, strings, count, _dtypes.STRING))
    texts = [None if text is None else os.fsdecode(text) for text in strings]
    reader().ckpt_release(strings, count, _dtypes.STRING)
    return texts


def _unpack_flat(buffer: Owned, count: int, c_type: int | None) -> Any:
    dtype = np.dtype(numpy_description(c_type), align=True)
    if dtype.itemsize != lib.ckpt_type_extent(c_type):
        raise UnsupportedError(f"NumPy lays out {dtype} otherwise than C; `ckpt cat` shows it")
    array = np.zeros(count, dtype)
    check(reader().ckpt_unpack_exact(buffer, array.ctypes.data, count, c_type))
    return os.fsdecode(array.tobytes()) if c_type == _dtypes.CHAR else array


def _unpack(buffer: Owned) -> Any:
    c_type, count = ctypes.c_void_p(), ctypes.c_size_t()
    check(reader().ckpt_peek(buffer, ctypes.byref(c_type), ctypes.byref(count)))
    try:
        if c_type.value == _dtypes.STRING:
            return _unpack_strings(buffer, count.value)
        return _unpack_flat(buffer, count.value, c_type.value)
    finally:
        lib.ckpt_type_release(c_type)


def read_buffer(view: Owned, info: ViewInfo) -> Any:
    """The list of its items; of a fixed parameter, the value."""
    buffer = Owned(reader().ckpt_view_buffer, reader().ckpt_buffer_free, view)
    items = []
    while reader().ckpt_buffer_unread(buffer):
        items.append(_unpack(buffer))
    if info.kind != FIXED_REGION:
        return items
    return items[0][0] if len(items[0]) == 1 else items[0]
