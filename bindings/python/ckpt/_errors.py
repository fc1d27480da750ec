"""The exceptions, and which of the library's codes raises which."""

from __future__ import annotations


class Error(Exception):
    """Any failure of ckpt. `code` is the negative result that ckpt.h lists for it."""

    code = 0


class InvalidError(Error, ValueError):
    """An argument or a setting is wrong."""

    code = -1


class UnsupportedError(Error, TypeError):
    """An object cannot be protected, saved or read."""

    code = -1


class StoreError(Error, OSError):
    """The store or a file cannot be read or written."""

    code = -3


class NotFoundError(Error, KeyError):
    """There is no such job, snapshot, region or variable."""

    code = -4
    __str__ = Exception.__str__  # KeyError would quote the message


class MismatchError(Error):
    """What is stored differs from what the program describes."""

    code = -5


class DamagedError(Error):
    """Stored data is damaged."""

    code = -6


class BusyError(Error):
    """The job is running elsewhere."""

    code = -7


class OrderError(Error):
    """A call came out of order."""

    code = -8


class Stopped(SystemExit):
    """The state is durable and the job was asked to end. Uncaught, it exits with status 85."""

    def __init__(self) -> None:
        super().__init__(85)


_BY_CODE = {
    kind.code: kind
    for kind in (InvalidError, StoreError, NotFoundError, MismatchError, DamagedError, BusyError,
                 OrderError)
}


def from_code(code: int, message: str) -> Error:
    error = _BY_CODE.get(code, Error)(message)
    error.code = code
    return error
