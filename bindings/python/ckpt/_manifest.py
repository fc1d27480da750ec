"""The region in which a Python job says how its other regions fit together."""

from __future__ import annotations

import dataclasses
import json
from typing import Any

import numpy as np

from ._dtypes import Ndarray
from ._errors import from_code
from ._tree import Node

NAME = "__python__"
DIGEST = "__python__/shared"  # lets the library compare what the ranks' manifests should share
_VERSION = 1
_EVERSION = -15


def as_text(document: Any) -> Ndarray:
    text = json.dumps(document, ensure_ascii=False, check_circular=False, separators=(",", ":"))
    return np.frombuffer(text.encode("utf-8", "surrogatepass"), "S1")


@dataclasses.dataclass
class Manifest:
    values: dict[str, Node]
    regions: dict[str, Any]  # the dtype, shape and order of each
    # Objects that the program had before its resume and only ever changed in place: for each, the
    # name under which it had them.
    kept: dict[str, str]
    removed: list[str]  # values that it had then, and has deleted since
    common: list[str] = dataclasses.field(default_factory=list)  # values that are no rank's own
    shared: list[str] = dataclasses.field(default_factory=list)  # regions

    def to_array(self) -> Ndarray:
        return as_text({"version": _VERSION, **vars(self)})

    @staticmethod
    def from_array(text: Ndarray) -> Manifest:
        document = json.loads(text.tobytes().decode("utf-8", "surrogatepass"))
        if document.pop("version") != _VERSION:
            raise from_code(_EVERSION, "the snapshot's Python values need a newer version of ckpt")
        return Manifest(**document)
