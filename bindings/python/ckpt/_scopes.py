"""The places where a program keeps its state: each can be read at a save, and set at a resume."""

from __future__ import annotations

import abc
import sys
import types
from collections.abc import Collection, MutableMapping
from typing import Any, Callable

import numpy as np

from ._errors import InvalidError, NotFoundError, UnsupportedError

_WAYS = ("Name variables in a lambda, as in job.protect(lambda: (w, step)), or give a dict or an "
         "object that the program keeps its state in")


class Scope(abc.ABC):
    names: Collection[str] = ()  # none: whichever it holds at the time
    optional = False
    shared = False  # whether all ranks hold the same
    in_place = True  # whether the objects that it gives are the program's own

    @abc.abstractmethod
    def read(self) -> dict[str, Any]:
        ...

    @abc.abstractmethod
    def write(self, values: dict[str, Any]) -> None:
        """Without `names`, also removes what `values` lacks."""


class Variables(Scope):
    """The local and global variables that a lambda names."""

    def __init__(self, function: types.FunctionType) -> None:
        code = function.__code__
        self._cells = dict(zip(code.co_freevars, function.__closure__ or ()))
        self._globals = function.__globals__
        self.names = sorted({*code.co_freevars, *code.co_names})
        if not self._only_lists_variables(function):
            raise InvalidError("the lambda given to protect must only list variables, as in "
                               "lambda: (w, step); for attributes use protect(object, 'name')")

    def _only_lists_variables(self, function: types.FunctionType) -> bool:
        if function.__code__.co_argcount or not self.names:
            return False
        given = function()
        if any(name not in self._globals for name in function.__code__.co_names):
            return False
        values = list(self.read().values())
        if len(values) == 1 and given is values[0]:
            return True
        return type(given) in (tuple, list) and set(map(id, given)) == set(map(id, values))

    def read(self) -> dict[str, Any]:
        return {name: self._read_one(name) for name in self.names}

    def _read_one(self, name: str) -> Any:
        try:
            return self._cells[name].cell_contents if name in self._cells else self._globals[name]
        except (ValueError, KeyError):
            raise _missing(name) from None

    def write(self, values: dict[str, Any]) -> None:
        for name, value in values.items():
            if name in self._cells:
                self._cells[name].cell_contents = value
            else:
                self._globals[name] = value


class Holder(Scope):
    """The items of a dict, or the attributes of an object."""

    def __init__(self, holder: Any, names: Collection[str]) -> None:
        self._holder = holder
        self.names = names
        self._is_dict = isinstance(holder, MutableMapping)
        if not self._is_dict and not names and not hasattr(holder, "__dict__"):
            raise UnsupportedError(f"name the attributes of the {type(holder).__name__} to protect")

    def read(self) -> dict[str, Any]:
        # One reference is ours, and one the argument's.
        if sys.getrefcount(self._holder) <= 2:
            raise InvalidError(
                f"the program no longer refers to the {type(self._holder).__name__} that it "
                f"protected, so a save would miss its changes. {_WAYS}")
        if self.names:
            return {name: self._read_one(name) for name in self.names}
        values = dict(self._items())
        for name in values:
            if type(name) is not str:
                raise UnsupportedError(f"the key {name!r} of a protected dict is not a string; "
                                       "protect the dict as a variable: lambda: table")
        return values

    def _items(self) -> Any:
        return self._holder if self._is_dict else vars(self._holder)

    def _read_one(self, name: str) -> Any:
        try:
            return self._holder[name] if self._is_dict else getattr(self._holder, name)
        except (KeyError, AttributeError) as error:
            raise _missing(name) from error

    def write(self, values: dict[str, Any]) -> None:
        if not self.names:
            self._items().clear()
        if self._is_dict or not self.names:
            self._items().update(values)
            return
        for name, value in values.items():
            setattr(self._holder, name, value)


class Accessors(Scope):
    """One value behind a pair of functions."""

    in_place = False

    def __init__(self, name: str, get: Callable[[], Any], put: Callable[[Any], object]) -> None:
        if not (isinstance(name, str) and callable(get) and callable(put)):
            raise UnsupportedError("protect_state takes a name and two functions")
        self.names = [name]
        self._get, self._put = get, put

    def read(self) -> dict[str, Any]:
        return {name: self._get() for name in self.names}

    def write(self, values: dict[str, Any]) -> None:
        for value in values.values():
            self._put(value)


def _missing(name: str) -> NotFoundError:
    return NotFoundError(f"'{name}' is protected, but has no value; None will do")


def scope_of(holder: Any, names: Collection[str], caller: types.FrameType) -> Scope:
    if isinstance(holder, types.FunctionType) and not names:
        return Variables(holder)
    if (holder is None or callable(holder) and hasattr(holder, "__code__")
            or isinstance(holder, (np.ndarray, np.generic, str, bytes, int, float, list, tuple))
            or not all(isinstance(name, str) for name in names)):
        raise UnsupportedError("protect takes the place where values are kept, not the values, so "
                               f"that it can look them up at each save. {_WAYS}")
    if isinstance(holder, dict) and holder is not caller.f_globals and holder is caller.f_locals:
        raise InvalidError(f"locals() is only a copy, which a resume cannot set. {_WAYS}")
    return Holder(holder, names)
