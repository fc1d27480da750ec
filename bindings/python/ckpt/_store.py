"""Reads a store, with no job and no daemon."""

from __future__ import annotations

import ctypes
import functools
import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, overload

from . import _manifest, _reader
from ._errors import MismatchError, NotFoundError
from ._library import PathLike, c_text, check
from ._manifest import Manifest
from ._reader import ALL_RANKS, Header, Owned, ViewInfo, reader
from ._tree import Decoder
from ._view import Array, read_buffer


class Snapshot(Mapping[str, Any]):
    """A snapshot's regions by name; of a Python job, its values. Arrays come as `Array`."""

    def __init__(self, handle: Owned, job: str, rank: int = ALL_RANKS) -> None:
        header = Header()
        check(reader().ckpt_snapshot_header(handle, ctypes.byref(header)))
        self._handle, self._rank = handle, rank
        self._spans_ranks = rank == ALL_RANKS and header.ranks > 1
        self.job = job
        self.seq: int = header.seq
        self.step: int = header.step
        self.ranks: int = header.ranks
        self.time: float = header.time
        self.final: bool = header.final
        self.label = os.fsdecode(header.label)

    def rank(self, rank: int) -> Snapshot:
        """Only what that rank saved."""
        if rank not in range(self.ranks):
            raise NotFoundError(f"{self.job}@{self.seq} has the ranks 0 to {self.ranks - 1}")
        return Snapshot(self._handle, self.job, int(rank))

    def _refuse_private(self, name: str) -> MismatchError:
        return MismatchError(f"each rank of {self.job}@{self.seq} saved its own '{name}'; choose "
                             "one with snapshot.rank(N)")

    def _open(self, name: str) -> tuple[Owned, ViewInfo]:
        view = Owned(reader().ckpt_view_open, reader().ckpt_view_close, self._handle,
                     c_text(name), self._rank)
        info = ViewInfo()
        check(reader().ckpt_view_describe(view, ctypes.byref(info)))
        if info.per_rank:
            raise self._refuse_private(name)
        return view, info

    @functools.cached_property
    def _regions(self) -> dict[str, None]:
        return dict.fromkeys(_reader.names(reader().ckpt_snapshot_regions, self._handle,
                                           self._rank))

    @functools.cached_property
    def _manifest(self) -> Manifest:
        if _manifest.NAME not in self._regions:
            return Manifest({}, {}, {}, [])
        holder = self.rank(0) if self._spans_ranks else self
        return Manifest.from_array(holder._region(_manifest.NAME)[...])

    @functools.cached_property
    def _values(self) -> dict[str, Any]:
        decoder = Decoder(self._part, {})
        nodes = self._manifest.values
        return {name: decoder.decode(nodes[name])
                for name in (self._manifest.common if self._spans_ranks else nodes)}

    def _region(self, name: str) -> Any:
        view, info = self._open(name)
        if info.buffer:
            return read_buffer(view, info)
        return Array(name, lambda: (view, info))

    def _part(self, name: str) -> Array:
        """A region that is part of a Python value."""
        return Array(name, functools.partial(self._open, name), self._manifest.regions[name])

    def _names(self) -> list[str]:
        parts = {_manifest.NAME, *self._manifest.regions}
        return [*self._manifest.values, *(name for name in self._regions if name not in parts)]

    def __getitem__(self, name: str) -> Any:
        if name not in self._manifest.values:
            return self._part(name) if name in self._manifest.regions else self._region(name)
        if name not in self._values:
            raise self._refuse_private(name)
        return self._values[name]

    def __contains__(self, name: object) -> bool:
        return name in self._regions or name in self._manifest.values

    def __iter__(self) -> Iterator[str]:
        return iter(self._names())

    def __len__(self) -> int:
        return len(self._names())

    def __eq__(self, other: object) -> bool:
        return self is other

    def __repr__(self) -> str:
        return f"<ckpt.Snapshot {self.job}@{self.seq}, step {self.step}>"


class History(Sequence[Snapshot]):
    """A job's snapshots, oldest first, as they were when it was looked up."""

    def __init__(self, store: str, job: str) -> None:
        self._store, self.job = store, job
        history = Owned(reader().ckpt_history_open, reader().ckpt_history_close, c_text(store),
                        c_text(job))
        self.seqs: list[int] = []
        header = Header()
        for index in range(reader().ckpt_history_count(history)):
            check(reader().ckpt_history_at(history, index, ctypes.byref(header)))
            self.seqs.append(header.seq)

    def seq(self, seq: int) -> Snapshot:
        """The snapshot that the commands call JOB@SEQ."""
        if seq not in self.seqs:
            raise NotFoundError(f"there is no snapshot {self.job}@{seq}")
        return Snapshot(Owned(reader().ckpt_snapshot_open, reader().ckpt_snapshot_close,
                              c_text(self._store), c_text(self.job), int(seq)), self.job)

    @overload
    def __getitem__(self, index: int) -> Snapshot:
        ...

    @overload
    def __getitem__(self, index: slice) -> list[Snapshot]:
        ...

    def __getitem__(self, index: int | slice) -> Snapshot | list[Snapshot]:
        if isinstance(index, slice):
            return [self.seq(seq) for seq in self.seqs[index]]
        if not -len(self) <= index < len(self):
            raise IndexError(f"{self.job} has {len(self)} snapshots, so none at position {index}; "
                             "seq(N) finds one by its number")
        return self.seq(self.seqs[index])

    def __len__(self) -> int:
        return len(self.seqs)

    def __repr__(self) -> str:
        return f"<ckpt.History {self.job}: {len(self)} snapshots>"


class Store(Mapping[str, History]):
    """A store's jobs by name: `Store(path)["heat"][-1]["grid"][100:200]` reads just that slice.

    Without a path it is CKPT_STORE, or else ./ckpt-store.
    """

    def __init__(self, path: PathLike | None = None) -> None:
        chosen = path or os.environ.get("CKPT_STORE") or "ckpt-store"
        self.path = os.path.join(os.getcwd(), os.path.expanduser(chosen))
        self._jobs()

    def _jobs(self) -> list[str]:
        return _reader.names(reader().ckpt_store_jobs, c_text(self.path))

    def __getitem__(self, job: str) -> History:
        return History(self.path, job)

    def __iter__(self) -> Iterator[str]:
        return iter(self._jobs())

    def __len__(self) -> int:
        return len(self._jobs())

    def __repr__(self) -> str:
        return f"ckpt.Store({self.path!r})"
