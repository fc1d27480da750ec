"""Builds the libraries and the commands with CMake, and puts them in the wheel.

CMAKE_ARGS adds to CMake's arguments.
"""

import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

from setuptools import Distribution, setup
from setuptools.command.build_py import build_py

BUILD = Path("build-python")
NATIVE = BUILD / "native"
COMMANDS: list[str] = []  # known after the build, since some need an optional library
# ckptd is here too, where libckpt finds it whatever PATH says.
IN_PACKAGE = ["lib/libckpt.so.0", "lib/libckpt-reader.so.0", "bin/ckptd"]


def cmake(*arguments: object) -> None:
    if not shutil.which("cmake") or subprocess.call(["cmake", *map(str, arguments)]):
        needed = " ".join(Path("packages/build").read_text().split())
        raise SystemExit(f"ckpt cannot be built. It needs GCC 16, CMake 4.4 and these, by their "
                         f"Debian names: {needed}")


class BuildWithNative(build_py):
    def run(self) -> None:
        if getattr(self, "editable_mode", False):
            raise SystemExit("ckpt has no editable install. Build it with CMake, and put "
                             "build/python on PYTHONPATH.")
        super().run()
        (NATIVE / "CMakeCache.txt").unlink(missing_ok=True)  # it may be of another environment
        cmake("-S", ".", "-B", NATIVE, "-G", "Ninja" if shutil.which("ninja") else "Unix Makefiles",
              "-DCKPT_EXAMPLES=OFF", "-DCKPT_FORTRAN=OFF", "-DCKPT_PYTHON=OFF", "-DCKPT_MAN=OFF",
              "-DCMAKE_BUILD_RPATH_USE_ORIGIN=ON", *shlex.split(os.environ.get("CMAKE_ARGS", "")))
        cmake("--build", NATIVE, "--parallel", len(os.sched_getaffinity(0)))
        COMMANDS[:] = map(str, sorted(NATIVE.glob("bin/ckpt*")))
        package = Path(self.build_lib, "ckpt")
        for file in IN_PACKAGE:
            shutil.copy(NATIVE / file, package)
        (package / "library-folder").write_text(".\n")


class NativeDistribution(Distribution):
    def has_ext_modules(self) -> bool:
        return True


setup(
    version=re.findall(r"project\(ckpt VERSION (\S+)", Path("CMakeLists.txt").read_text())[0],
    packages=["ckpt"],
    package_dir={"ckpt": "bindings/python/ckpt"},
    package_data={"ckpt": ["py.typed"]},
    data_files=[("bin", COMMANDS)],
    cmdclass={"build_py": BuildWithNative},
    distclass=NativeDistribution,
    options={"build": {"build_base": str(BUILD)}},
)
