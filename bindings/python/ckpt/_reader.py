"""Declares what the package uses of ckpt_reader.h."""

from __future__ import annotations

import ast
import ctypes
import functools
import itertools
import os
import weakref
from ctypes import (
    POINTER, c_bool, c_char_p, c_double, c_int, c_int64, c_size_t, c_uint32, c_uint64, c_void_p,
)
from typing import Any

from . import _library
from ._library import Sized, check, fields

ALL_RANKS = -2
GAPS = 4
_AXES_MAX = 32


class Header(Sized):
    _fields_ = (fields(c_uint64, "seq run") + fields(c_int64, "step")
                + fields(c_uint64, "bytes stored_bytes nans")
                + fields(c_double, "time stall duration")
                + fields(c_char_p, "reason label host folder") + fields(c_void_p, "command")
                + fields(c_uint32, "ranks") + fields(c_bool, "final stop pinned damaged suspect")
                + fields(c_char_p, "problem"))


class ViewInfo(Sized):
    _fields_ = ([("name", c_char_p), ("type", c_void_p), ("element_size", c_size_t)]
                + fields(c_uint64, "count stored_count") + fields(c_size_t, "ndims")
                + fields(c_uint64 * _AXES_MAX, "shape start")
                + [("ranks", c_void_p), ("rank_count", c_size_t)] + fields(c_int, "kind order")
                + fields(c_bool, "buffer shared block per_rank mixed"))


class Range(ctypes.Structure):
    _fields_ = fields(c_uint64, "start count") + [("step", c_int64), ("single", c_bool)]


@functools.cache
def reader() -> ctypes.CDLL:
    """Loaded on first use, so that a job does without SQLite and the codecs."""
    on_handle = (c_int, c_void_p)
    return _library.load("ckpt-reader", {
        "ckpt_store_jobs": (c_int, c_char_p, c_void_p),
        "ckpt_names_free": (None, c_void_p),
        "ckpt_history_open": (c_int, c_char_p, c_char_p, c_void_p),
        "ckpt_history_count": (c_size_t, c_void_p),
        "ckpt_history_at": (*on_handle, c_size_t, c_void_p),
        "ckpt_history_close": (None, c_void_p),
        "ckpt_snapshot_open": (c_int, c_char_p, c_char_p, c_uint64, c_void_p),
        "ckpt_snapshot_close": (None, c_void_p),
        "ckpt_snapshot_header": (*on_handle, c_void_p),
        "ckpt_snapshot_regions": (*on_handle, c_int, c_void_p),
        "ckpt_view_open": (*on_handle, c_char_p, c_int, c_void_p),
        "ckpt_view_close": (None, c_void_p),
        "ckpt_view_describe": (*on_handle, c_void_p),
        "ckpt_view_read": (*on_handle, c_void_p, c_void_p, c_size_t),
        "ckpt_view_buffer": (*on_handle, c_void_p),
        "ckpt_type_numpy": (*on_handle, c_void_p),
        "ckpt_buffer_free": (None, c_void_p),
        "ckpt_buffer_unread": (c_size_t, c_void_p),
        "ckpt_peek": (*on_handle, c_void_p, c_void_p),
        "ckpt_unpack_exact": (*on_handle, c_void_p, c_size_t, c_void_p),
        "ckpt_release": (None, c_void_p, c_size_t, c_void_p),
        "free": (None, c_void_p),
    })


class Owned(c_void_p):
    """What `make(*arguments, &pointer)` gives. It is closed once nothing refers to it."""

    def __init__(self, make: Any, close: Any, *arguments: object) -> None:
        super().__init__()
        check(make(*arguments, ctypes.byref(self)))
        weakref.finalize(self, close, self.value).atexit = False


def names(make: Any, *arguments: object) -> list[str]:
    owned = Owned(make, reader().ckpt_names_free, *arguments)
    listed = ctypes.cast(owned.value or 0, POINTER(c_char_p))
    entries = (listed[index] for index in itertools.count())
    return [os.fsdecode(name) for name in itertools.takewhile(bool, entries)]


def numpy_description(c_type: int | None) -> Any:
    text = Owned(reader().ckpt_type_numpy, reader().free, c_type)
    return ast.literal_eval(ctypes.string_at(text.value or 0).decode())
