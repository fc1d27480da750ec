"""The sides in Python: see main.c. usage: side.py ckpt|numpy large|small BYTES SAVES"""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from time import perf_counter as now, sleep

import numpy as np
from numpy.typing import NDArray

import ckpt

Arrays = dict[str, NDArray[np.int64]]


def changes(arrays: Arrays, saves: int) -> Iterator[int]:
    sleep(3 if saves else 0)
    for step in range(1, saves + 1):
        for array in arrays.values():
            array += 1
        yield step


def with_ckpt(arrays: Arrays, saves: int) -> None:
    start = now()
    job = ckpt.Job("bench")
    job.fixed(count=len(arrays))
    job.protect(arrays)
    if job.resume():
        print(now() - start)
    for step in changes(arrays, saves):
        start = now()
        job.save(step)
        stall = now() - start
        job.wait()
        print(stall, now() - start, sep="\n")
    job.close()


def with_numpy(arrays: Arrays, saves: int) -> None:
    """Each file is new, and the one before is deleted off the clock."""
    start = now()
    if not saves:
        loaded = np.load("state")
        arrays.update(loaded if len(arrays) > 1 else {"loaded": loaded})
        print(now() - start)
    for _ in changes(arrays, saves):
        start = now()
        with open("draft", "wb") as file:
            if len(arrays) > 1:
                np.savez(file, **arrays)
            else:
                np.save(file, arrays["a0"])
            file.flush()
            os.fsync(file.fileno())
        print(*[now() - start] * 2, sep="\n")
        os.replace("draft", "state")


def main(way: str, state: str, size: str, saves: str) -> None:
    lengths = [int(size) // 8] if state == "large" else [100] * 10_000
    rng = np.random.default_rng(1)
    arrays = {f"a{index}": rng.integers(-2**63, 2**63, length)
              for index, length in enumerate(lengths)}
    (with_ckpt if way == "ckpt" else with_numpy)(arrays, int(saves))


if __name__ == "__main__":
    main(*sys.argv[1:])
