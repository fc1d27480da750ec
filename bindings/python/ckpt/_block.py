"""Where a rank's array lies in a global one."""

from __future__ import annotations

import ctypes
import operator
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, Union

from ._errors import InvalidError
from ._library import ORDERS, check, lib

Extents = Union[int, Sequence[int]]
Ghosts = Union[int, Sequence[Extents]]


class Block(NamedTuple):
    shape: tuple[int, ...]  # of the global array
    start: tuple[int, ...]
    before: tuple[int, ...]  # ghost cells
    after: tuple[int, ...]
    order: Any

    def interior(self, name: str, held: tuple[int, ...]) -> tuple[int, ...]:
        """The block's extents, in an array of the shape `held`."""
        if len(held) == len(self.shape):
            extents = tuple(cells - before - after
                            for cells, before, after in zip(held, self.before, self.after))
            if all(0 <= extent <= whole - start
                   for extent, whole, start in zip(extents, self.shape, self.start)):
                return extents
        raise InvalidError(f"'{name}' has the shape {held}, which does not fit at {self.start} in "
                           f"{self.shape}, with the ghosts {list(zip(self.before, self.after))}")

    def declare(self, job: ctypes.c_void_p, region: bytes, extents: tuple[int, ...]) -> None:
        lists = (self.shape, self.start, extents, self.before, self.after)
        sizes = ctypes.c_size_t * len(extents)
        check(lib.ckpt_block(job, region, len(extents), *(sizes(*each) for each in lists),
                             ORDERS.index(self.order)))


def _each(value: Any, count: int) -> list[Any]:
    return list(value) if isinstance(value, Iterable) else [value] * count


def _counts(value: Extents, count: int) -> tuple[int, ...]:
    numbers = tuple(map(operator.index, _each(value, count)))
    if len(numbers) != count or not all(0 <= number < 2**63 for number in numbers):
        raise InvalidError(f"a block needs {count} counts of cells here, not {value}")
    return numbers


def block_of(shape: Extents, start: Extents, ghosts: Ghosts, order: str) -> Block:
    ndim = len(_each(shape, 1))
    pairs = [_counts(axis, 2) for axis in _each(ghosts, ndim)]
    if not ndim or len(pairs) != ndim or order not in tuple(ORDERS):
        raise InvalidError("a block needs an axis or more, ghosts for each, and the order C or F")
    before, after = zip(*pairs)
    return Block(_counts(shape, ndim), _counts(_each(start, 1), ndim), before, after, order)
