"""Keeps the sanitizer runtime that test-python preloads from ckptd, which has its own."""

import os

os.environ.pop("LD_PRELOAD", None)
