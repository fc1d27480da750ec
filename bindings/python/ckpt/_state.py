"""All that a job protects, as Python values."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

from . import _manifest
from ._dtypes import Ndarray
from ._errors import InvalidError, MismatchError
from ._manifest import Manifest
from ._scopes import Scope
from ._tree import Encoder

_START_ANEW = "start a new run with `ckpt-restart --fresh`"


class State:
    """Besides the scopes, it knows which objects the program changes in place.

    Other variables may refer to those, so a resume fills them. It must not fill the rest: after
    `x = x0`, the loop's `x = x + 1` leaves x0 alone, and so has the resume to.
    """

    def __init__(self) -> None:
        self.ignored: set[str] = set()
        self.reserved = {_manifest.NAME}  # regions that are not values: files, fixed parameters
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

    def read(self, in_place_only: bool = False) -> dict[str, Any]:
        values: dict[str, Any] = {}
        for scope in self._scopes:
            more = scope.read() if scope.in_place or not in_place_only else {}
            for name in more.keys() & values.keys():
                raise InvalidError(f"'{name}' is protected twice")
            values.update(more)
        return values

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

    def describe(self) -> dict[str, Ndarray]:
        """The regions of a save."""
        encoder, nodes = self._encode(self.read())
        self._narrow(encoder)
        kept = {encoder.first_names[id(kept)]: name for name, kept in self.originals.items()}
        removed = [name for name in self._original_names if name not in nodes]
        manifest = Manifest(nodes, encoder.regions, kept, removed)
        return {**encoder.arrays, _manifest.NAME: manifest.to_array()}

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
