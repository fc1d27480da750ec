"""A resume: finds out what the snapshot holds, makes room for it, and sets the program's values."""

from __future__ import annotations

import ctypes
from collections.abc import Iterator
from typing import Any

import numpy as np

from . import _dtypes, _manifest
from ._dtypes import Dtype, Ndarray
from ._errors import DamagedError, MismatchError, NotFoundError
from ._library import MEMORY_REGION, MY_RANK, RESTORED, JobStatus, RegionInfo, c_text, check, lib
from ._manifest import Manifest
from ._regions import Regions
from ._state import State
from ._tree import Decoder, Encoder, order_of

Job = ctypes.c_void_p


def _find(job: Job, name: str) -> RegionInfo | None:
    info = RegionInfo()
    try:
        check(lib.ckpt_stored_find(job, MY_RANK, c_text(name), ctypes.byref(info)))
    except NotFoundError:
        return None
    return info


def _stored_memory(job: Job) -> Iterator[RegionInfo]:
    for index in range(check(lib.ckpt_stored_count(job, MY_RANK))):
        info = RegionInfo()
        check(lib.ckpt_stored_at(job, MY_RANK, index, ctypes.byref(info)))
        if info.kind == MEMORY_REGION and not info.block:
            yield info


def _read(job: Job, name: str, array: Ndarray) -> Ndarray:
    count = ctypes.c_size_t(array.size)
    with _dtypes.c_type(array.dtype) as c_type:
        check(lib.ckpt_read(job, MY_RANK, c_text(name), array.ctypes.data, ctypes.byref(count),
                            c_type))
    return array


def _stored_number(info: RegionInfo, own: Dtype) -> Dtype:
    """A Python int takes a stored integer of any size, and likewise the other numbers."""
    stored = {"int": "int32", "uint": "uint32", "size": "uint64", "float": "float32"}
    name = lib.ckpt_type_name(info.type).decode()
    return next((dtype for dtype in _dtypes.BUILTIN if dtype.name == stored.get(name, name)
                 and dtype.kind.replace("u", "i") == own.kind), own)


def _foreign_manifest(job: Job, state: State) -> Manifest:
    """Another language saved it. The program's values say what to expect, as they do in C."""
    manifest = Manifest({}, {}, {}, [])
    for name, value in state.read().items():
        info = None if name in state.ignored else _find(job, name)
        if info is None:
            continue
        encoder = Encoder()
        node = manifest.values[name] = encoder.encode(value, name)
        if list(encoder.arrays) != [name]:
            raise MismatchError(f"'{name}' was not saved by Python, so it needs an array, a number "
                                f"or a string to be restored into, not a {type(value).__name__}")
        dtype, shape, order = encoder.regions[name]
        if isinstance(value, (str, bytes)):
            shape = (info.count * lib.ckpt_type_size(info.type),)
        elif node[0] == "scalar" and node[2] == "python":
            dtype = _stored_number(info, np.dtype(dtype)).str
        elif name in state.blocks:
            order = state.blocks[name].order
        manifest.regions[name] = (dtype, shape, order)
        manifest.kept[name] = name
    return manifest


def _own_blocks(state: State) -> dict[str, Ndarray]:
    arrays = state.arrays() if state.blocks else {}
    return {name: arrays[name] for name in state.blocks if name in arrays}


def _allow_resize(job: Job, state: State, manifest: Manifest) -> None:
    """The library would refuse the manifest, which is private, and cannot see into it."""
    status = JobStatus()
    check(lib.ckpt_get_status(job, ctypes.byref(status)))
    saved_ranks = check(lib.ckpt_stored_ranks(job))
    if saved_ranks == status.size:
        return
    state.check_resizable(manifest, saved_ranks, status.size)
    check(lib.ckpt_ignore(job, c_text(_manifest.NAME)))
    for name in manifest.regions:
        if any(name.startswith(f"{value}/") for value in state.ignored):
            check(lib.ckpt_ignore(job, c_text(name)))


class _Plan:
    """Where each region of the snapshot on offer goes."""

    def __init__(self, job: Job, state: State) -> None:
        self._state = state
        self.arrays: dict[str, Ndarray] = {}
        info = _find(job, _manifest.NAME)
        text = None if info is None else _read(job, _manifest.NAME, np.empty(info.count, "S1"))
        self.manifest = (_foreign_manifest(job, state) if text is None
                         else Manifest.from_array(text))
        state.check(self.manifest)
        self.from_python = text is not None
        self._homes = self._find_homes()
        self._results: dict[str, Ndarray] = {}
        blocks = _own_blocks(state)
        for name, (dtype, shape, order) in self.manifest.regions.items():
            if name in blocks:
                self._make_room_for_block(name, _dtypes.from_json(dtype), blocks[name], order)
            else:
                self._make_room(name, _dtypes.from_json(dtype), tuple(shape), order)
        if text is not None:
            self.arrays[_manifest.NAME] = text

    def _find_homes(self) -> dict[str, Any]:
        """No object may take two values."""
        originals = self._state.originals
        names = {id(originals[original]): (name, originals[original])
                 for name, original in self.manifest.kept.items() if original in originals}
        return dict(names.values())

    def _make_room(self, name: str, dtype: Dtype, shape: tuple[int, ...], order: Any) -> None:
        home = self._homes.get(name)
        if not (type(home) is np.ndarray and home.dtype == dtype and home.shape == shape
                and home.flags.writeable):
            home = np.zeros(shape, dtype, order)
        direct = home.flags.forc and order_of(home) == order
        self.arrays[name] = home if direct else np.zeros(shape, dtype, order)
        self._results[name] = home

    def _make_room_for_block(self, name: str, dtype: Dtype, own: Ndarray, order: Any) -> None:
        """The program's array gives the shape, and the ghost cells."""
        if order != self._state.blocks[name].order:
            raise MismatchError(f"'{name}' was saved in the order {order}; declare its block so")
        self._make_room(name, dtype, own.shape, order)
        room = self.arrays[name]
        if room is not own and room.dtype == own.dtype:
            room[...] = own

    def apply(self) -> None:
        for name, result in self._results.items():
            if result is not self.arrays[name]:
                result[...] = self.arrays[name]
        decoder = Decoder(self._results.__getitem__, self._homes)
        values = {name: decoder.decode(node) for name, node in self.manifest.values.items()}
        self._state.write(values, self.manifest.removed)


def _resume_unplanned(job: Job, state: State, regions: Regions) -> _Plan:
    """The manifest is damaged. The library falls back only once it has met the damage itself, so
    all that is stored is loaded into scratch memory. If the older snapshot fits, it is read again.
    """
    scratch: dict[bytes, Ndarray] = {}
    blocks = {name: array.copy(state.blocks[name].order)
              for name, array in _own_blocks(state).items()}
    regions.point_at(blocks)
    try:
        try:
            for info in _stored_memory(job):
                memory = np.empty(info.count * lib.ckpt_type_extent(info.type), "u1")
                check(lib.ckpt_protect(job, info.name, memory.ctypes.data, info.count, info.type))
                scratch[info.name] = memory
        except DamagedError:
            pass  # the resume meets it at once
        check(lib.ckpt_resume(job))
    finally:
        for text in scratch:
            lib.ckpt_unprotect(job, text)
    del scratch
    plan = _Plan(job, state)
    for name, array in plan.arrays.items():
        if name in blocks:
            array[...] = blocks[name]
        else:
            _read(job, name, array)
    return plan


def _attempt(job: Job, state: State, regions: Regions) -> _Plan | None:
    regions.point_at({})
    regions.release()
    if check(lib.ckpt_stored_ranks(job)) == 0:
        regions.point_at(*state.describe())  # staging gets ready for the first save
        check(lib.ckpt_resume(job))
        return None
    try:
        plan = _Plan(job, state)
    except DamagedError:
        return _resume_unplanned(job, state, regions)
    if plan.from_python:
        _allow_resize(job, state, plan.manifest)
    regions.point_at(plan.arrays, plan.manifest.shared)
    return plan if check(lib.ckpt_resume(job)) == RESTORED else None


def resume(job: Job, state: State, regions: Regions) -> bool:
    """On damage the library offers an older snapshot, which shows as a mismatch, since the plan
    was for the newer one. So only a refusal that comes twice stands.
    """
    state.note_originals()
    refusal = None
    while True:
        try:
            plan = _attempt(job, state, regions)
            break
        except MismatchError as error:
            if str(error) == refusal:
                raise
            refusal = str(error)
    if plan:
        regions.renew_manifest()
        plan.apply()
        state.forget_replaced()
    return plan is not None
