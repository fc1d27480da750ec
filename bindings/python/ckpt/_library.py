"""Loads libckpt, and declares what the package uses of ckpt.h.

ctypes releases the GIL for each call.
"""

from __future__ import annotations

import ctypes
import os
from ctypes import c_bool, c_char_p, c_int, c_int64, c_size_t, c_uint, c_uint64, c_void_p
from pathlib import Path
from typing import Any, Union

from ._errors import InvalidError, UnsupportedError, from_code

PathLike = Union[str, "os.PathLike[str]"]
Signatures = dict[str, tuple[Any, ...]]  # the result's type, then the arguments'

RESTORED, STOP = 2, 3
MY_RANK = -1
DIMS_MAX = 15
ORDERS = "CF"
MEMORY_REGION, FIXED_REGION = 0, 4
PIN, OPTIONAL, SHARED = 1, 1, 2

CaptureHook = ctypes.CFUNCTYPE(c_int, c_void_p)


def fields(kind: Any, names: str) -> list[tuple[str, Any]]:
    return [(name, kind) for name in names.split()]


class Sized(ctypes.Structure):
    """A struct that can grow, and so starts with its size."""

    _fields_ = fields(c_size_t, "struct_size")

    def __init__(self, **values: object) -> None:
        super().__init__(ctypes.sizeof(self), **values)


class Options(Sized):
    _fields_ = (fields(c_char_p, "store every keep staging signals triggers timeout")
                + fields(c_int, "rank size") + fields(c_char_p, "launch")
                + fields(c_void_p, "log log_context"))


class JobStatus(Sized):
    _fields_ = (fields(c_char_p, "name store") + fields(c_int, "rank size")
                + [("restored_seq", c_uint64), ("restored_step", c_int64),
                   ("durable_seq", c_uint64), ("durable_step", c_int64)])


class RegionInfo(Sized):
    _fields_ = ([("name", c_char_p), ("type", c_void_p), ("count", c_size_t)]
                + fields(c_int, "kind order") + fields(c_bool, "shared block")
                + fields(c_size_t, "ndims") + fields(c_size_t * DIMS_MAX, "extents whole start"))


class Field(ctypes.Structure):
    _fields_ = [("name", c_char_p), ("offset", c_size_t), ("count", c_size_t), ("type", c_void_p)]


def load(name: str, signatures: Signatures) -> ctypes.CDLL:
    """The build writes `library-folder`. It is relative, so that an install can be moved."""
    package = Path(__file__).resolve().parent
    folder = package / (package / "library-folder").read_text().rstrip("\n")
    loaded = ctypes.CDLL(str(folder / f"lib{name}.so.0"))
    for function_name, (result, *arguments) in signatures.items():
        function = getattr(loaded, function_name)
        function.restype, function.argtypes = result, arguments
    return loaded


_ON_JOB = (c_int, c_void_p)
_ON_REGION = (*_ON_JOB, c_char_p)

lib = load("ckpt", {
    "ckpt_error": (c_char_p,),
    "ckpt_version": (c_char_p,),
    "ckpt_open": (c_int, c_char_p, c_void_p, c_void_p),
    "ckpt_resume": _ON_JOB,
    "ckpt_step": (*_ON_JOB, c_int64),
    "ckpt_save_as": (*_ON_JOB, c_int64, c_char_p, c_uint),
    "ckpt_wait": _ON_JOB,
    "ckpt_finish": _ON_JOB,
    "ckpt_close": _ON_JOB,
    "ckpt_request": (*_ON_JOB, c_bool),
    "ckpt_poll_fd": _ON_JOB,
    "ckpt_get_status": (*_ON_JOB, c_void_p),
    "ckpt_on_capture": (*_ON_JOB, CaptureHook, c_void_p),
    "ckpt_protect": (*_ON_REGION, c_void_p, c_size_t, c_void_p),
    "ckpt_fixed": (*_ON_REGION, c_void_p, c_size_t, c_void_p),
    "ckpt_update": (*_ON_REGION, c_void_p, c_size_t),
    "ckpt_unprotect": _ON_REGION,
    "ckpt_ignore": _ON_REGION,
    "ckpt_set_flags": (*_ON_REGION, c_uint),
    "ckpt_shape": (*_ON_REGION, c_size_t, c_void_p, c_int),
    "ckpt_block": (*_ON_REGION, c_size_t, *[c_void_p] * 5, c_int),
    "ckpt_protect_file": (*_ON_REGION, c_char_p),
    "ckpt_protect_log": (*_ON_REGION, c_char_p),
    "ckpt_stored_ranks": _ON_JOB,
    "ckpt_stored_count": (*_ON_JOB, c_int),
    "ckpt_stored_at": (*_ON_JOB, c_int, c_size_t, c_void_p),
    "ckpt_stored_find": (*_ON_JOB, c_int, c_char_p, c_void_p),
    "ckpt_read": (*_ON_JOB, c_int, c_char_p, c_void_p, c_void_p, c_void_p),
    "ckpt_type_struct": (c_int, c_void_p, c_size_t, c_size_t, c_void_p),
    "ckpt_type_contiguous": (c_int, c_size_t, c_void_p, c_void_p),
    "ckpt_type_release": (None, c_void_p),
    "ckpt_type_size": (c_size_t, c_void_p),
    "ckpt_type_extent": (c_size_t, c_void_p),
    "ckpt_type_name": (c_char_p, c_void_p),
})


def check(result: int) -> int:
    if result < 0:
        raise from_code(result, lib.ckpt_error().decode(errors="replace"))
    return result


def version() -> str:
    return os.fsdecode(lib.ckpt_version())


def c_text(text: PathLike) -> bytes:
    if not isinstance(text, (str, os.PathLike)):
        raise UnsupportedError(f"expected a string, not {text!r:.60}")
    encoded = os.fsencode(text)
    if b"\0" in encoded:
        raise InvalidError(f"{text!r} holds a NUL character")
    return encoded
