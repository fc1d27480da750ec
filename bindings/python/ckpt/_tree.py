"""Turns Python values into arrays, each to be a region, and JSON nodes that join them; and back.

A node is null, a boolean, a number, a string, or one of:

    ["array", NAME]             the region NAME
    ["scalar", NAME, KIND]      a value that is stored as the region NAME
    ["inline", KIND, DTYPE, SHAPE, HEX]
    ["bigint", HEX]
    ["items", [NODE...]]        what a list or tuple holds, unless that is a scalar of numbers
    ["tuple", ITEMS]
    ["list", NAME, ITEMS]
    ["dict" or "OrderedDict", NAME, [[KEY, NODE]...]]
    ["random", NAME, CLASS, BIT_GENERATOR, STATE]
    ["same", NAME]              an object that came earlier
"""

from __future__ import annotations

import math
import random
from collections import OrderedDict
from collections.abc import Container, Iterable, Mapping, Sequence
from typing import Any, Callable

import numpy as np

from . import _dtypes
from ._dtypes import Ndarray
from ._errors import UnsupportedError

Node = Any

DEPTH_MAX = 100  # keeps well within Python's recursion limit
NAME_MAX = 240  # characters, of up to 4 bytes each, within CKPT_REGION_NAME_MAX
MANY = 100  # from this length on, a list of numbers is one region, and a dict's scalars are inline

_GENERATORS = (np.random.Generator, np.random.RandomState, random.Random)
_BIT_GENERATORS = {name: getattr(np.random, name)
                   for name in ("MT19937", "PCG64", "PCG64DXSM", "Philox", "SFC64")}
_NUMBERS = {bool: "bool", int: "int64", float: "float64", complex: "complex128"}

_FROM_ARRAY: dict[str, Callable[[Ndarray], Any]] = {
    "python": lambda array: array.tolist(),
    "numpy": lambda array: array[()],
    "bytes": lambda array: array.tobytes(),
    "str": lambda array: array.tobytes().decode("utf-8", "surrogatepass"),
}


def scalar_as_array(value: Any) -> tuple[str, Ndarray] | None:
    kind = type(value)
    if kind in _NUMBERS and (kind is not int or -2**63 <= value < 2**63):
        return "python", np.array(value, _NUMBERS[kind])
    if kind is str:
        return "str", np.frombuffer(value.encode("utf-8", "surrogatepass"), "S1")
    if kind is bytes:
        return "bytes", np.frombuffer(value, "V1")
    if isinstance(value, np.generic):
        return "numpy", np.array(value)
    return None


def _numbers_as_array(items: Sequence[Any]) -> Ndarray | None:
    kinds = set(map(type, items))
    if len(kinds) != 1 or not kinds <= _NUMBERS.keys():
        return None
    try:
        return np.array(items, _NUMBERS[kinds.pop()])
    except OverflowError:
        return None


def _fits_json(value: Any) -> bool:
    kind = type(value)
    if kind is float:
        return math.isfinite(value)
    return value is None or kind is str or kind is bool or (kind is int and abs(value) < 2**53)


def order_of(array: Ndarray) -> str:
    flags = array.flags
    return "F" if flags.f_contiguous and not flags.c_contiguous else "C"


def holds_only(node: Node, regions: Container[str]) -> bool:
    """Whether a value is one of these regions, or containers with nothing else in them."""
    kind = node[0] if type(node) is list else None
    if kind in ("dict", "OrderedDict"):
        return bool(node[2]) and all(holds_only(item, regions) for _, item in node[2])
    if kind == "items":
        return bool(node[1]) and all(holds_only(item, regions) for item in node[1])
    if kind in ("list", "tuple"):
        return holds_only(node[-1], regions)
    return kind == "array" and node[1] in regions


class Encoder:
    """Describes values without copying their arrays."""

    def __init__(self, reserved: Iterable[str] = ()) -> None:
        self.arrays: dict[str, Ndarray] = {}
        self.regions: dict[str, Any] = {}  # of each array: its dtype, shape and order
        self.mutables: dict[str, Any] = {}  # under each name that leads to them
        self.first_names: dict[int, str] = {}  # of the mutables, by id
        self._taken = dict.fromkeys(reserved, 1)

    def encode(self, value: Any, path: str, own_region: bool = True, depth: int = 0) -> Node:
        """`own_region` stores a scalar where the tools and other languages find it."""
        kind = type(value)
        if depth > DEPTH_MAX:
            raise UnsupportedError(f"'{path:.60}...' is nested deeper than {DEPTH_MAX} levels")
        if kind in (np.ndarray, dict, list, OrderedDict) or kind in _GENERATORS:
            return self._mutable(value, self._claim(path), own_region, depth + 1)
        if kind is tuple:
            return ["tuple", self._items(value, self._claim(path), depth + 1)]
        return self._scalar(value, path, own_region)

    def _claim(self, path: str) -> str:
        name = stem = (path if path.isprintable() and path else ascii(path))[:NAME_MAX]
        while name in self._taken:
            self._taken[stem] += 1
            name = f"{stem}~{self._taken[stem]}"
        self._taken[name] = 1
        return name

    def add(self, name: str, array: Ndarray) -> str:
        try:
            self.regions[name] = (_dtypes.to_json(array.dtype), array.shape, order_of(array))
        except UnsupportedError as error:
            raise UnsupportedError(f"'{name}': {error}") from None
        self.arrays[name] = array
        return name

    def _scalar(self, value: Any, path: str, own_region: bool) -> Node:
        if value is None or (not own_region and _fits_json(value)):
            return value
        found = scalar_as_array(value)
        if found is None and type(value) is int:
            return ["bigint", hex(value)]
        if found is None:
            raise UnsupportedError(
                f"'{path}' is a {type(value).__module__}.{type(value).__qualname__}, which ckpt "
                "cannot save. It takes NumPy arrays, scalars, strings, bytes, None, random "
                "generators, and dicts, lists and tuples of them; Job.protect_state can convert "
                "anything else")
        kind, array = found
        if own_region:
            return ["scalar", self.add(self._claim(path), array), kind]
        return ["inline", kind, _dtypes.to_json(array.dtype), array.shape, array.tobytes().hex()]

    def _items(self, items: Sequence[Any], name: str, depth: int) -> Node:
        numbers = _numbers_as_array(items) if len(items) >= MANY else None
        if numbers is not None:
            return ["scalar", self.add(name, numbers), "python"]
        return ["items", [self.encode(item, f"{name}/{index}", False, depth)
                          for index, item in enumerate(items)]]

    def _pairs(self, pairs: Mapping[Any, Any], name: str, own_region: bool, depth: int) -> Node:
        own_region = own_region and len(pairs) < MANY
        return [[key if type(key) is str else self.encode(key, f"a key of {name}", False, depth),
                 self.encode(item, f"{name}/{key}", own_region, depth)]
                for key, item in pairs.items()]

    def _generator(self, value: Any, name: str, depth: int) -> Node:
        state: Any
        if type(value) is random.Random:
            state, bits = value.getstate(), None
        else:
            modern = type(value) is np.random.Generator
            state = value.bit_generator.state if modern else value.get_state(legacy=False)
            bits = state["bit_generator"]
            if bits not in _BIT_GENERATORS:
                raise UnsupportedError(f"'{name}' uses {bits}; give it to Job.protect_state")
        return ["random", name, type(value).__name__, bits,
                self.encode(state, f"{name}/state", False, depth)]

    def _mutable(self, value: Any, name: str, own_region: bool, depth: int) -> Node:
        kind = type(value)
        self.mutables[name] = value
        first_name = self.first_names.setdefault(id(value), name)
        if first_name != name:
            return ["same", first_name]
        if kind is np.ndarray:
            return ["array", self.add(name, value)]
        if kind is list:
            return ["list", name, self._items(value, name, depth)]
        if kind in _GENERATORS:
            return self._generator(value, name, depth)
        return [kind.__name__, name, self._pairs(value, name, own_region, depth)]


class Decoder:
    """Builds values from nodes, in the order that they were encoded.

    `array` gives a region. `homes` has the program's own containers and generators that are to be
    filled rather than made anew.
    """

    def __init__(self, array: Callable[[str], Any], homes: Mapping[str, Any]) -> None:
        self._region = array
        self._homes = homes
        self._built: dict[str, Any] = {}
        self._decoders: dict[str, Callable[..., Any]] = {
            "array": self._array,
            "scalar": lambda name, kind: _FROM_ARRAY[kind](np.asarray(array(name))),
            "inline": self._inline,
            "bigint": lambda digits: int(digits, 16),
            "items": lambda nodes: [self.decode(node) for node in nodes],
            "tuple": lambda items: tuple(self.decode(items)),
            "list": self._list,
            "dict": lambda *parts: self._dict(dict, *parts),
            "OrderedDict": lambda *parts: self._dict(OrderedDict, *parts),
            "random": self._generator,
            "same": self._built.__getitem__,
        }

    def decode(self, node: Node) -> Any:
        return self._decoders[node[0]](*node[1:]) if type(node) is list else node

    def _home(self, name: str, new: Any) -> Any:
        home = self._homes.get(name)
        return self._built.setdefault(name, home if type(home) is type(new) else new)

    def _array(self, name: str) -> Any:
        return self._built.setdefault(name, self._region(name))

    @staticmethod
    def _inline(kind: str, dtype: Any, shape: list[int], digits: str) -> Any:
        array: Ndarray = np.ndarray(shape, _dtypes.from_json(dtype), bytearray.fromhex(digits))
        return _FROM_ARRAY[kind](array)

    def _list(self, name: str, items: Node) -> Any:
        built = self._home(name, [])
        built[:] = self.decode(items)
        return built

    def _dict(self, kind: type, name: str, pairs: list[Node]) -> Any:
        built = self._home(name, kind())
        built.clear()
        for key, node in pairs:
            built[self.decode(key)] = self.decode(node)
        return built

    def _generator(self, name: str, kind: str, bits: str, node: Node) -> Any:
        state = self.decode(node)
        if kind == "Random":
            built = self._home(name, random.Random())
            built.setstate(state)
        elif kind == "Generator":
            built = self._home(name, np.random.Generator(_BIT_GENERATORS[bits]()))
            built.bit_generator.state = state
        else:
            built = self._home(name, np.random.RandomState(_BIT_GENERATORS[bits]()))
            built.set_state(state)
        return built
