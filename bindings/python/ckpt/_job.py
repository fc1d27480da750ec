"""A job's life."""

from __future__ import annotations

import ctypes
import dataclasses
import io
import operator
import os
import sys
import weakref
from typing import IO, Any, Callable

import numpy as np

from . import _dtypes, _manifest, _resume
from ._block import Extents, Ghosts, block_of
from ._errors import InvalidError, OrderError, Stopped, UnsupportedError
from ._handle import Handle, Hook
from ._library import OPTIONAL, PIN, STOP, JobStatus, Options, PathLike, c_text, check, lib
from ._regions import Regions
from ._scopes import Accessors, Scope, scope_of
from ._state import State
from ._tree import Encoder


@dataclasses.dataclass(frozen=True)
class Status:
    name: str
    store: str
    rank: int
    size: int
    restored_seq: int  # 0: none
    restored_step: int
    durable_seq: int  # the latest snapshot that this launch made durable; 0: none
    durable_step: int


def _setting(value: PathLike | float | None, unit: str = "") -> bytes | None:
    if isinstance(value, (int, float, np.number)):
        return c_text(np.format_float_positional(float(value), trim="-") + unit)
    return None if value is None else c_text(value)


def _step_number(step: int) -> int:
    """ctypes would wrap a larger number silently."""
    number = operator.index(step)
    if not -2**63 <= number < 2**63:
        raise InvalidError(f"the step {number} does not fit in 64 bits")
    return number


class Job:
    """A run that can be saved and resumed.

        with ckpt.Job("train") as job:
            job.protect(lambda: (w, rng, step))
            job.resume()
            while step < last:
                w = w - rate * gradient(w, rng)
                step += 1
                job.step(step)
            write_results(w)

    Leaving the block normally finishes the run. After an exception, a stop or `close`, the next
    launch resumes it. Each setting is written like its CKPT_* variable, which overrides it;
    `every` and `timeout` also take seconds. `size=1` makes this process a job of its own.
    """

    def __init__(self, name: str, *, store: PathLike | None = None,
                 every: str | float | None = None, keep: str | int | None = None,
                 staging: str | int | None = None, signals: str | None = None,
                 triggers: str | None = None, timeout: str | float | None = None,
                 rank: int = 0, size: int = 0, launch: str | None = None) -> None:
        options = Options(store=_setting(store), every=_setting(every, "s"), keep=_setting(keep),
                          staging=_setting(staging), signals=_setting(signals),
                          triggers=_setting(triggers), timeout=_setting(timeout, "s"), rank=rank,
                          size=size, launch=_setting(launch))
        handle = self._handle = Handle()
        self._state = State()
        self._regions = Regions(handle.pointer, self._state.blocks)
        self._logs: list[IO[Any]] = []
        self._hook = Hook(self._capture)
        self._resumed = self._stepped = self._ended = False
        weakref.finalize(self, handle.close_forgotten)
        check(lib.ckpt_open(c_text(name), ctypes.byref(options), ctypes.byref(handle.pointer)))
        check(lib.ckpt_on_capture(handle.pointer, self._hook.function, None))

    def __enter__(self) -> Job:
        return self

    def __exit__(self, failure: type[BaseException] | None, *details: object) -> None:
        try:
            if failure is None and self._resumed and not self._ended:
                self.finish()
        finally:
            self.close()

    # ---- The state ----

    def protect(self, holder: Any, *names: str, optional: bool = False,
                shared: bool = False) -> None:
        """Makes values part of the state. They are looked up at each save, and set by `resume`.

        `holder` is a lambda that lists variables, a dict, or an object with attributes. Of the
        last two, `names` picks some; without it, whichever there are at a save count.
        With `optional`, a value that the snapshot lacks stays as it is. `shared` says that all
        ranks hold the same, so that it is stored once, and suits any number of ranks.
        """
        self._add(scope_of(holder, names, sys._getframe(1)), optional, shared)

    def protect_state(self, name: str, get: Callable[[], Any], put: Callable[[Any], object], *,
                      optional: bool = False, shared: bool = False) -> None:
        """Each save stores what `get()` returns, and `resume` passes that to `put`."""
        self._add(Accessors(name, get, put), optional, shared)

    def _add(self, scope: Scope, optional: bool, shared: bool) -> None:
        scope.optional, scope.shared = optional, shared
        with self._handle:
            self._state.add(scope)

    def block(self, name: str, shape: Extents, start: Extents, *, ghosts: Ghosts = 0,
              order: str = "C") -> None:
        """Says that a protected array is this rank's part, from `start`, of a global array of
        `shape`. The run may then resume with any other blocks, on any number of ranks.

        `ghosts` counts the cells around the block, which are neither saved nor restored: one number
        for all sides, or for each axis a number or a pair. `order` is how the cells are stored.
        """
        with self._handle:
            self._state.add_block(name, block_of(shape, start, ghosts, order))

    def fixed(self, /, **parameters: Any) -> None:
        """Declares what must be equal on resume. With none, the command line is compared."""
        with self._handle as job:
            for name, value in parameters.items():
                encoder = Encoder()
                node = encoder.encode(value, name)
                arrays = dict(encoder.arrays)
                if name not in arrays:
                    arrays[name] = _manifest.as_text(node)
                for region, array in arrays.items():
                    flat = np.ascontiguousarray(array)
                    with _dtypes.c_type(flat.dtype) as c_type:
                        check(lib.ckpt_fixed(job, c_text(region), flat.ctypes.data, flat.size,
                                             c_type))
                    self._state.reserved.add(region)

    def protect_file(self, name: str, path: PathLike, *, optional: bool = False) -> None:
        """A file that the program writes itself: each save stores it, and `resume` puts it back."""
        self._add_file(lib.ckpt_protect_file, name, path, optional)

    def protect_log(self, name: str, file: IO[Any], *, optional: bool = False) -> None:
        """A file open for appending: each save flushes it, and `resume` cuts it back."""
        if not isinstance(file, io.IOBase) or "a" not in str(getattr(file, "mode", "")):
            raise UnsupportedError("protect_log takes a file that is open with mode 'a'")
        self._add_file(lib.ckpt_protect_log, name, file.name, optional)
        self._logs.append(file)

    def _add_file(self, protect: Callable[..., int], name: str, path: PathLike,
                  optional: bool) -> None:
        with self._handle as job:
            check(protect(job, c_text(name), c_text(path)))
            self._state.reserved.add(name)
            check(lib.ckpt_set_flags(job, c_text(name), OPTIONAL if optional else 0))

    def ignore(self, *names: str) -> None:
        """Makes `resume` neither expect nor restore these values, files or parameters."""
        with self._handle as job:
            for name in names:
                check(lib.ckpt_ignore(job, c_text(name)))
                self._state.ignored.add(name)

    # ---- Saving and resuming ----

    def _flush_logs(self) -> None:
        for log in self._logs:
            if not log.closed:
                log.flush()

    def _capture(self) -> None:
        self._flush_logs()
        self._regions.point_at(*self._state.describe())

    def _call(self, function: Callable[..., int], *arguments: object) -> int:
        """Makes a call during which the library may capture the state."""
        with self._handle as job:
            try:
                result = function(job, *arguments)
                if self._hook.error:
                    raise self._hook.error
                return check(result)
            finally:
                self._hook.error = None
                if self._regions.held:
                    self._regions.release()

    def _check_resumed(self) -> None:
        if not self._resumed:
            raise OrderError("call resume first, and let it succeed, so that no save replaces a "
                             "state that was never restored")

    def resume(self) -> bool:
        """Restores the newest sound snapshot and returns True, or False if there is none yet."""
        with self._handle as job:
            if self._resumed:
                raise OrderError("the job has resumed already")
            self._handle.wait_for(lib.ckpt_stored_ranks, job)  # until every rank is here
            self._flush_logs()
            try:
                restored = _resume.resume(job, self._state, self._regions)
            finally:
                self._regions.release()
            self._resumed = True
        return restored

    def step(self, step: int) -> None:
        """A safe point: the state is that after `step` steps. Saves if that is asked for or due.

        Raises `Stopped` once the state is durable, if the job was asked to end.
        """
        if not self._stepped:
            self._check_resumed()
            with self._handle:
                self._state.forget_replaced()
            self._stepped = True
        if self._call(lib.ckpt_step, _step_number(step)) == STOP:
            self._ended = True
            raise Stopped()

    def save(self, step: int, *, label: str | None = None, pin: bool = False) -> None:
        """Saves now, and returns once the state is copied: the program may then change it."""
        self._check_resumed()
        self._call(lib.ckpt_save_as, _step_number(step), _setting(label), PIN if pin else 0)

    def wait(self) -> None:
        """Returns once every save so far is durable."""
        with self._handle as job:
            self._handle.wait_for(lib.ckpt_wait, job)

    def finish(self) -> None:
        """Saves the final state and marks the run complete. Write the results first."""
        self._check_resumed()
        self._call(lib.ckpt_finish)
        self._ended = True

    def close(self) -> None:
        """Waits until every save is durable, and lets go of the job without finishing it."""
        self._handle.close()
        self._ended = True

    def request(self, *, stop: bool = False) -> None:
        """Asks all ranks to save at a coming step. Any thread or signal handler may call it."""
        self._handle.request(stop)

    def fileno(self) -> int:
        """For select and asyncio: it is readable while the job wants a call of `step`."""
        with self._handle as job:
            return check(lib.ckpt_poll_fd(job))

    @property
    def status(self) -> Status:
        status = JobStatus()
        with self._handle as job:
            check(lib.ckpt_get_status(job, ctypes.byref(status)))
            values = [getattr(status, field.name) for field in dataclasses.fields(Status)]
        return Status(os.fsdecode(values[0]), os.fsdecode(values[1]), *values[2:])
