"""Exports the samples, and reads them with NumPy, h5py, csv and json. Runs the checks named."""

import csv
import io
import json
import subprocess
import sys
import zipfile

import h5py
import numpy as np
from numpy.testing import assert_array_equal as same

TAG = "=t'ag\u00e9"
REALS = np.array([0.1, 1 / 3, -0.0, 5e-324, 1.7976931348623157e308, np.inf, np.nan])
FIELD = np.fromfunction(lambda x, y, z: x * 1e6 + y * 1e3 + z, (40, 50, 300))
KEYS = {"..%2Fup": 1, "%2E%2E": 2, "a": 3, "a%2Enpy": 4, "a%252Fb": 5, "a%2Fb": 600, "gr\u00fcn": 1}


def ckpt(*words):
    return subprocess.run(["ckpt", *words], check=True, stdout=subprocess.PIPE).stdout


def check_zoo(zoo):
    assert zoo["reals"][:].tobytes() == REALS.tobytes()
    for key, dtype, values in [
        ("floats", "f4", [0.1, 16777216]),
        ("wide", "u8", [2**64 - 1]),
        ("flags", "?", [True, False]),
        ("halves", "f2", [1.5]),
        ("waves", "c16", [3 - 4j]),
        ("empty", "i4", []),
        ("matrix", "i4", [[1, 2, 3], [4, 5, 600]]),
        ("mesh", "i4", [8, 9]),
    ]:
        assert zoo[key].dtype == dtype, key
        same(zoo[key][:], np.array(values, dtype))
    assert {key: zoo[key][0] for key in KEYS} == KEYS
    particles = zoo["particles"][:]
    assert particles.dtype.names == ("id", "position", TAG, "owner")
    same(particles["position"][:, 1], np.arange(20000) + 0.5)
    same(particles["owner"]["rank"], np.arange(20000))
    same(particles[TAG][:2], [b'a,"b', b"=1+\x1b[m"])
    assert zoo["notes"][:].tobytes() == open("notes.txt", "rb").read()
    assert b"int32[2]: 4, 5" in zoo["list"][:].tobytes()


def npz():
    ckpt("export", "zoo", "zoo.npz")
    zoo = np.load("zoo.npz")
    check_zoo(zoo)
    same(zoo["columns"], [[1, 3, 5], [2, 4, 600]])
    same(zoo["brains"]["bfloat16"], [0x3FC0])
    archive = zipfile.ZipFile("zoo.npz")
    assert archive.testzip() is None and not any("/" in name for name in archive.namelist())
    for job in "cf":
        tiles = np.load(io.BytesIO(ckpt("export", job, "-", "--format", "npz")))
        same(tiles["field"], FIELD)
        same(tiles["own/rank2"], [2, 0, 0])
        same(tiles["common"], [42])


def npy():
    for job in "cf":
        for index in ["...", "3", "::-3, 7, 90:110", "-1, -1, -1", "5:5"]:
            ckpt("export", job, "out.NPY", f"field[{index}]")
            found, expected = np.load("out.NPY"), eval(f"FIELD[{index}]")
            assert found.shape == expected.shape and (found == expected).all()
        ckpt("export", job, "field.npy", "--rank", "4")
        same(np.load("field.npy", mmap_mode="r"), FIELD[13:, 21:, 101:])


def hdf5():
    ckpt("export", "zoo", "zoo.h5")
    with h5py.File("zoo.h5") as zoo:
        check_zoo(zoo)
        same(zoo["brains"][:], [1.5])
        assert zoo.attrs["step"] == 7 and zoo.attrs["label"] == "zoo"
    ckpt("export", "c", "c.h5", "field", "own", "field[1, 2, 3]", "own")
    ckpt("export", "f", "f.h5")
    with h5py.File("c.h5") as c, h5py.File("f.h5") as f:
        same(c["field"], FIELD)
        same(c["own"]["rank1"], [1, 0])
        assert c["field[1, 2, 3]"][()] == FIELD[1, 2, 3] and len(c) == 3
        same(f["field"][:].T, FIELD)
        assert f["field"].attrs["order"] == "F"


def table(job, region):
    ckpt("export", job, "out.csv", region)
    return list(csv.reader(open("out.csv", newline="", encoding="utf-8")))


def text_csv():
    assert np.array(table("zoo", "reals"), float).tobytes() == REALS.tobytes()
    spread = np.frombuffer(ckpt("cat", "zoo", "spread", "--raw")).tolist()
    assert [row[0] for row in table("zoo", "spread")] == [
        repr(x).removesuffix(".0") for x in spread]
    assert table("zoo", "columns") == [["1", "3", "5"], ["2", "4", "600"]]
    assert table("zoo", "title") == [["'@sum(1)"]]
    assert complex(table("zoo", "waves")[0][0]) == 3 - 4j
    heading, first, second = table("zoo", "particles[:2]")
    assert heading[3:6] == ["position[2]", "'" + TAG, "owner.job"]
    assert first == ["0", "0", "0.5", "-0.25", 'a,"b', "7", "0"] and second[4] == "'=1+\\x1b[m"
    same(np.array(table("f", "field[10:16, 21]"), float), FIELD[10:16, 21])
    heading, *rows = table("f", "field[12:14, 20:22, 100:102]")
    assert heading == ["i0", "i1", "i2", "value"] and len(rows) == 8
    assert all(FIELD[int(x), int(y), int(z)] == float(value) for x, y, z, value in rows)


def text_json():
    def values(job, region):
        return json.loads(ckpt("cat", job, region, "--json"))["values"]

    assert np.array([float(x) for x in values("zoo", "reals")]).tobytes() == REALS.tobytes()
    assert values("zoo", "wide") == [2**64 - 1]
    assert values("zoo", "waves[0]") == [3, -4]
    assert values("zoo", "empty") == []
    assert values("zoo", "title") == "@sum(1)"
    assert values("zoo", "particles[1]") == {
        "id": 1,
        "position": [1, 1.5, -0.25],
        TAG: "=1+\x1b[m",
        "owner": {"job": 7, "rank": 1},
    }
    assert [item["values"] for item in values("zoo", "list")] == [["red\x1b[31m"], [4, 5]]
    same(values("f", "field[::9, 19:23, ::-50]"), FIELD[::9, 19:23, ::-50])


def long_texts():
    """Threads make the numerals of these, in many portions and batches."""
    lines = ckpt("export", "f", "-", "field", "--format", "csv").splitlines()
    same(np.loadtxt(lines[1:], delimiter=",")[:, 3], FIELD.ravel())
    same(np.loadtxt(ckpt("cat", "c", "field").splitlines()).ravel(), FIELD.ravel())
    same(json.loads(ckpt("cat", "c", "field", "--json"))["values"], FIELD)
    numbers = [[i, i, i + 0.5, -0.25, 7, i] for i in range(20000)]
    assert [list(map(float, row[:4] + row[5:])) for row in table("zoo", "particles")[1:]] == numbers
    assert [[each["id"], *each["position"], *each["owner"].values()] for each in json.loads(
        ckpt("cat", "zoo", "particles", "--json"))["values"]] == numbers


for check in sys.argv[1:]:
    globals()[check]()
