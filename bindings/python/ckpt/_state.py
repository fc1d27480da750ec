"""All that a job protects, as Python values."""

from __future__ import annotations

import hashlib
from collections.abc import Collection
from typing import Any

import numpy as np

from . import _manifest
from ._block import Block
from ._dtypes import Ndarray
from ._errors import InvalidError, MismatchError, NotFoundError
from ._manifest import Manifest
from ._scopes import Scope
from ._tree import Encoder, holds_only

_START_ANEW = "start a new run with `ckpt-restart --fresh`"


class State:
    """Besides the scopes, it knows which objects the program changes in place.

    Other variables may refer to those, so a resume fills them. It must not fill the rest: after
    `x = x0`, the loop's `x = x + 1` leaves x0 alone, and so has the resume to.
    """

    def __init__(self) -> None:
        self.ignored: set[str] = set()
        self.blocks: dict[str, Block] = {}
        # Regions that are not values, such as files and fixed parameters.
        self.reserved = {_manifest.NAME, _manifest.DIGEST}
        self.originals: dict[str, Any] = {}
        self._original_names: Collection[str] = ()
        self._scopes: list[Scope] = []

    def add(self, scope: Scope) -> None:
        if not scope.names and any(not other.names for other in self._scopes):
            raise InvalidError("only one dict or object can be protected whole; list the names of "
                               "this one, or protect it as a variable: lambda: name")
        self._scopes.append(scope)
        try:
            self._encode(self.read())
        except BaseException:
            self._scopes.pop()
            raise

    def add_block(self, name: str, block: Block) -> None:
        array = self.arrays().get(name)
        if array is None:
            raise NotFoundError(f"no array '{name}' is protected; one in a dict or list has a "
                                "name such as 'fields/u'")
        block.interior(name, array.shape)
        self.blocks[name] = block

    def _read_groups(self, in_place_only: bool = False) -> tuple[dict[str, Any], dict[str, Any]]:
        """The shared values, and the others."""
        shared: dict[str, Any] = {}
        others: dict[str, Any] = {}
        for scope in self._scopes:
            more = scope.read() if scope.in_place or not in_place_only else {}
            for name in more.keys() & shared.keys() | more.keys() & others.keys():
                raise InvalidError(f"'{name}' is protected twice")
            (shared if scope.shared else others).update(more)
        return shared, others

    def read(self, in_place_only: bool = False) -> dict[str, Any]:
        shared, others = self._read_groups(in_place_only)
        return {**shared, **others}

    def arrays(self) -> dict[str, Ndarray]:
        return self._encode(self.read())[0].arrays

    def _encode(self, values: dict[str, Any]) -> tuple[Encoder, dict[str, Any]]:
        encoder = Encoder(self.reserved)
        return encoder, {name: encoder.encode(value, name) for name, value in values.items()}

    def note_originals(self) -> None:
        values = self.read(in_place_only=True)
        self._original_names = list(values)
        self.originals = self._encode(
            {name: value for name, value in values.items() if name not in self.ignored})[0].mutables

    def forget_replaced(self) -> None:
        self._narrow(self._encode(self.read(in_place_only=True))[0])

    def _narrow(self, encoder: Encoder) -> None:
        self.originals = {name: original for name, original in self.originals.items()
                          if encoder.mutables.get(name) is original}

    def describe(self) -> tuple[dict[str, Ndarray], list[str]]:
        """The regions of a save, and the names of the shared ones."""
        shared, others = self._read_groups()
        encoder, nodes = self._encode(shared)  # first, so that they refer to nothing of one rank's
        if shared:
            digest = hashlib.sha256(_manifest.as_text(nodes).tobytes()).digest()
            encoder.add(_manifest.DIGEST, np.frombuffer(digest, "V1"))
        shared_regions = [name for name in encoder.arrays if name not in self.blocks]
        nodes.update({name: encoder.encode(value, name) for name, value in others.items()})
        for name in self.blocks.keys() & encoder.regions.keys():
            encoder.regions[name] = (*encoder.regions[name][:2], self.blocks[name].order)
        common = [*shared, *(name for name in others
                             if self.blocks and holds_only(nodes[name], self.blocks))]
        self._narrow(encoder)
        kept = {encoder.first_names[id(kept)]: name for name, kept in self.originals.items()}
        removed = [name for name in self._original_names if name not in nodes]
        manifest = Manifest(nodes, encoder.regions, kept, removed, common, shared_regions)
        return {**encoder.arrays, _manifest.NAME: manifest.to_array()}, shared_regions

    def check_resizable(self, manifest: Manifest, saved_ranks: int, ranks: int) -> None:
        for name in sorted(manifest.values.keys() - manifest.common - self.ignored):
            raise MismatchError(
                f"each of {saved_ranks} ranks saved its own '{name}', and this run has {ranks}. "
                f"Resume on {saved_ranks}, drop it with job.ignore, or {_START_ANEW}. Only blocks "
                "and values that were saved with shared=True suit any number of ranks")

    def check(self, manifest: Manifest) -> None:
        """Each protected value must be stored, and each stored one protected."""
        unclaimed = manifest.values.keys() - self.ignored
        for scope in self._scopes:
            names = scope.names or scope.read().keys() - manifest.removed
            unclaimed = unclaimed - set(names) if scope.names else set()
            for name in () if scope.optional else names:
                if name not in manifest.values and name not in self.ignored:
                    raise MismatchError(
                        f"the program protects '{name}', but the snapshot lacks it. Protect it "
                        f"with optional=True, or after the resume, or {_START_ANEW}")
        for name in sorted(unclaimed):
            raise MismatchError(
                f"the snapshot has '{name}', but the program does not protect it. Protect it, if "
                f"need be as None, drop it with job.ignore, or {_START_ANEW}")

    def write(self, stored: dict[str, Any], removed: Collection[str]) -> None:
        values = {name: value for name, value in stored.items() if name not in self.ignored}
        named = {name for scope in self._scopes for name in scope.names}
        for scope in self._scopes:
            if scope.names:
                scope.write({name: values[name] for name in scope.names if name in values})
                continue
            restored = {name: value for name, value in values.items() if name not in named}
            untouched = {name: value for name, value in scope.read().items()
                         if name in self.ignored or (name not in restored and name not in removed)}
            scope.write({**restored, **untouched})
