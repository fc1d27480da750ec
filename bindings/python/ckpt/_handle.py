"""The C job, guarded against threads, callbacks and Ctrl-C."""

from __future__ import annotations

import ctypes
import threading
from collections.abc import Generator
from concurrent import futures
from typing import Any, Callable

from ._errors import OrderError
from ._library import CaptureHook, check, lib


class Handle:
    """`with handle as job:` lends the pointer to one caller at a time."""

    def __init__(self) -> None:
        self.pointer = ctypes.c_void_p()
        self._lock = threading.RLock()
        self._closing = threading.RLock()  # a request must not wait for the other lock
        self._lent = False
        self._waiting: futures.Future[int] | None = None

    def __enter__(self) -> ctypes.c_void_p:
        self._lock.acquire()
        try:
            self._check_not_lent()
            self._check_open()
            waiting = self._waiting
            if waiting:
                futures.wait([waiting])
                self._waiting = None
                waiting.result()  # a failed save is reported only once
        except BaseException:
            self._lock.release()
            raise
        self._lent = True
        return self.pointer

    def __exit__(self, *exception: object) -> None:
        self._lent = False
        self._lock.release()

    def _check_not_lent(self) -> None:
        if self._lent:
            raise OrderError("a callback or signal handler may call nothing of its job but request")

    def _check_open(self) -> None:
        if not self.pointer:
            raise OrderError("the job is closed")

    def wait_for(self, function: Callable[..., int], job: ctypes.c_void_p) -> int:
        """Makes a call that may block for long on another thread, so that Ctrl-C ends the wait.

        The call itself goes on then, and the job's next one follows it.
        """
        earlier = self._waiting
        outcome: futures.Future[int] = futures.Future()

        def call() -> None:
            futures.wait([earlier] if earlier else [])
            try:
                outcome.set_result(check(function(job)))
            except Exception as error:
                outcome.set_exception(error)

        threading.Thread(target=call, name="ckpt", daemon=True).start()
        self._waiting = outcome
        if earlier and not earlier.done():
            return 0  # whoever gave up on that wait does not want this one
        futures.wait([outcome])
        self._waiting = None
        return outcome.result()

    def _take(self) -> ctypes.c_void_p:
        with self._closing:
            job = ctypes.c_void_p(self.pointer.value)
            self.pointer.value = None
        return job

    def request(self, stop: bool) -> None:
        with self._closing:
            self._check_open()
            check(lib.ckpt_request(self.pointer, stop))

    def close(self) -> None:
        with self._lock:
            self._check_not_lent()
            interrupted = self._waiting
            if self.pointer:
                self.wait_for(lib.ckpt_close, self._take())
                if interrupted and interrupted.done():
                    interrupted.result()

    def close_forgotten(self) -> None:
        """Also runs as the interpreter exits, when no thread can start."""
        if not self._waiting and not self._lent:
            check(lib.ckpt_close(self._take()))


class Hook:
    """A capture hook that keeps its exception for the call that it failed.

    It is a generator that rests inside a try block. A function could be hit by a pending
    KeyboardInterrupt before it had entered one, and ctypes would drop that.
    """

    def __init__(self, action: Callable[[], None]) -> None:
        self.error: BaseException | None = None
        calls = self._serve(action)
        next(calls)
        self.function = CaptureHook(calls.send)

    def _serve(self, action: Callable[[], None]) -> Generator[int, Any, None]:
        result = 0
        while True:
            try:
                while True:
                    yield result
                    action()
                    result = 0
            except GeneratorExit:
                return
            except BaseException as error:
                # Without this frame, which whoever clears the traceback's frames would close.
                below = error.__traceback__ and error.__traceback__.tb_next
                self.error, result = error.with_traceback(below), -1
