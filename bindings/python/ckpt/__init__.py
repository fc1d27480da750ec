"""Checkpoint and restart for long-running jobs: `Job` saves and resumes, `Store` reads."""

from ._errors import (
    BusyError, DamagedError, Error, InvalidError, MismatchError, NotFoundError, OrderError,
    Stopped, StoreError, UnsupportedError,
)
from ._job import Job, Status
from ._library import version as _version
from ._store import History, Snapshot, Store
from ._view import Array

__version__ = _version()
__all__ = [
    "Array", "BusyError", "DamagedError", "Error", "History", "InvalidError", "Job",
    "MismatchError", "NotFoundError", "OrderError", "Snapshot", "Status", "Stopped", "Store",
    "StoreError", "UnsupportedError",
]
