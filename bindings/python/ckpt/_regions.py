"""Keeps the library's regions in step with a set of arrays."""

from __future__ import annotations

import ctypes
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from . import _dtypes, _manifest
from ._block import Block
from ._dtypes import Ndarray
from ._library import DIMS_MAX, ORDERS, SHARED, c_text, check, lib
from ._tree import order_of


class Regions:
    def __init__(self, job: ctypes.c_void_p, blocks: Mapping[str, Block]) -> None:
        self._job = job
        self._blocks = blocks
        # The form and address that the library has for each. None while that is being changed, so
        # that an exception at any point leaves nothing believed that is not so.
        self._known: dict[str, tuple[Any, int] | None] = {}
        self.held: list[Ndarray] = []

    def point_at(self, arrays: Mapping[str, Ndarray], shared: Iterable[str] = ()) -> None:
        """Makes these the regions, and holds their memory until `release`."""
        for name in self._known.keys() - arrays.keys():
            self._remove(name)
        spreads: dict[str, Any] = {**dict.fromkeys(shared, SHARED), **self._blocks}
        for name, array in arrays.items():
            spread = spreads.get(name)
            if type(spread) is Block:
                array = np.asarray(array, order=spread.order)
            elif not array.flags.forc:
                array = np.ascontiguousarray(array)
            self.held.append(array)
            now = (array.dtype, spread, array.shape, order_of(array)), array.ctypes.data
            if self._known.get(name) != now:
                self._change(name, array, now)

    def release(self) -> None:
        """The addresses now go stale. A save that somehow skipped `point_at` fails on this NULL."""
        known = self._known.get(_manifest.NAME)
        if known:
            self._known[_manifest.NAME] = (known[0], 0)
            lib.ckpt_update(self._job, c_text(_manifest.NAME), None, 1)
        self.held = []

    def renew_manifest(self) -> None:
        """Exempts it from the check that a repeated step left the restored state unchanged: it
        also tells how the program was set up, which may differ between launches.
        """
        empty = np.zeros(0, "S1")
        self._remove(_manifest.NAME)
        self._change(_manifest.NAME, empty, ((empty.dtype, None, empty.shape, "C"), 0))

    def _remove(self, name: str) -> None:
        self._known[name] = None
        lib.ckpt_unprotect(self._job, c_text(name))  # it may be gone already
        del self._known[name]

    def _change(self, name: str, array: Ndarray, now: tuple[Any, int]) -> None:
        known = self._known.get(name)
        spread = now[0][1]
        same_kind = known is not None and known[0][:2] == now[0][:2]
        if name in self._known and not same_kind:
            self._remove(name)
        self._known[name] = None
        text = c_text(name)
        if same_kind:
            check(lib.ckpt_update(self._job, text, now[1], array.size))
        else:
            with _dtypes.c_type(array.dtype) as c_type:
                check(lib.ckpt_protect(self._job, text, now[1], array.size, c_type))
            if spread == SHARED:
                check(lib.ckpt_set_flags(self._job, text, SHARED))
        if type(spread) is Block:
            spread.declare(self._job, text, spread.interior(name, array.shape))
        elif known is None or known[0] != now[0]:
            shape = array.shape if array.ndim <= DIMS_MAX else ()
            check(lib.ckpt_shape(self._job, text, len(shape), (ctypes.c_size_t * DIMS_MAX)(*shape),
                                 ORDERS.index(order_of(array))))
        self._known[name] = now
