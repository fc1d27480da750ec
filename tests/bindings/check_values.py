"""What Python saves comes back with its bits and types, by a resume and from the store."""

import collections
import random
import struct
import unittest

import numpy as np

import ckpt

POINT = np.dtype([("id", "i1"), (("title", "x"), "f8", (2,)), ("tag", "U2")], align=True)
NESTED = np.dtype([("points", POINT, (2,)), ("when", "M8[s]")])
DTYPES = ["?", "i1", "i2", "i4", "i8", "u1", "u8", "f2", "f4", "f8", "g", "c8", "c16", ">i4", ">f8",
          "S1", "S3", "U1", "U3", "V8", "M8[ns]", "m8[D]", POINT, NESTED]
LAYOUTS = [lambda a: a, np.asfortranarray, lambda a: a[::-1, 1:, ::2], lambda a: a[0, 0, 1, ...],
           lambda a: a[:, :0], lambda a: a.reshape((1,) * 14 + a.shape), lambda a: a[:1, :1, :1]]


def filled(dtype):
    numbers = np.arange(24).reshape(2, 3, 4)
    return numbers.view(dtype) if dtype == "V8" else numbers.astype(dtype)


def everything():
    odd_nan = struct.unpack("d", struct.pack("Q", 0xFFF8000000000123))[0]
    scalars = [None, True, 0, -2**63, 2**63, -7**9000, 0.1, -0.0, odd_nan, float("inf"), 1 - 2j, "",
               "a\0\xe9\ud83d\ude00", b"", b"\0\xff", np.float32(0.1), np.uint64(2**64 - 1),
               np.bool_(True), np.str_("ab"), np.datetime64("2020-01-02"), filled(POINT)[1, 1, 1]]
    return {
        "arrays": {str(dtype): [layout(filled(dtype)) for layout in LAYOUTS] for dtype in DTYPES},
        "named": {f"s{index}": value for index, value in enumerate(scalars)},
        "listed": scalars,
        "keys": {1: "int", "1": "str", (2, "b"): (), None: [], b"k": {}, 2.5: 1, "": 2, "a\n": 3,
                 "x" * 5000: 4, "a/b": 5, "a": {"b": 6}, np.int8(9): 7},
        "ordered": collections.OrderedDict(z=1, a=(np.ones(2), [3])),
        "long": [[0.5] * 500, tuple(range(500)), [2**70] * 500, [1, 1.0, True] * 200],
    }


def save(name, state):
    job = ckpt.Job(name)
    job.protect(state)
    job.resume()
    job.save(1)
    job.close()


def load(name, state):
    with ckpt.Job(name) as job:
        job.protect(state)
        assert job.resume()
        job.step(1)  # compares the restored state with the snapshot
        job.close()
    return state


class Values(unittest.TestCase):
    def assert_same(self, found, wanted):
        if isinstance(found, ckpt.Array):
            found = np.asarray(found)
        self.assertIs(type(found), type(wanted))
        if isinstance(wanted, (np.ndarray, np.generic)):
            self.assertEqual((found.dtype, found.shape), (wanted.dtype, wanted.shape))
            self.assertTrue(np.array_equal(found, wanted), (found, wanted))
        elif isinstance(wanted, dict):
            self.assert_same(list(found.items()), list(wanted.items()))
        elif isinstance(wanted, (list, tuple)):
            self.assertEqual(len(found), len(wanted))
            for pair in zip(found, wanted):
                self.assert_same(*pair)
        elif isinstance(wanted, float):
            self.assertEqual(struct.pack("d", found), struct.pack("d", wanted))
        else:
            self.assertTrue(found == wanted)

    def test_every_value_comes_back(self):
        save("all", everything())
        self.assert_same(load("all", {}), everything())
        self.assert_same(dict(ckpt.Store()["all"][-1]), everything())
        self.assertTrue(load("all", {})["arrays"]["f8"][1].flags.f_contiguous)

    def test_every_layout_is_restored_in_place(self):
        save("layouts", {"arrays": [layout(filled("f8")) for layout in LAYOUTS]})
        arrays = [layout(np.zeros((2, 3, 4))) for layout in LAYOUTS]
        load("layouts", {"arrays": list(arrays)})
        self.assert_same(arrays, [layout(filled("f8")) for layout in LAYOUTS])

    def test_generators_go_on_where_they_were(self):
        def made(seed):
            return {"pcg": np.random.default_rng(seed), "old": np.random.RandomState(seed),
                    "philox": np.random.Generator(np.random.Philox(seed)),
                    "plain": random.Random(seed)}
        saved = made(1)
        save("random", saved)
        wanted = [each.random() for each in saved.values()]
        own = made(2)
        load("random", dict(own))
        for restored in (own, load("random", {})):
            self.assertEqual([each.random() for each in restored.values()], wanted)

    def test_one_object_under_two_names_stays_one(self):
        shared, loop = np.ones(3), []
        loop.append(loop)
        save("shared", {"a": shared, "b": {"c": shared}, "loop": loop})
        state = load("shared", {})
        self.assertIs(state["a"], state["b"]["c"])
        self.assertIs(state["loop"][0], state["loop"])

    def test_other_objects_are_refused_by_name(self):
        deep = []
        for _ in range(200):
            deep = [deep]
        job = ckpt.Job("refusing")
        for value in ({1}, object(), np.array([None]), np.ma.array([1]), deep, len,
                      collections.namedtuple("Pair", "a")(1), collections.defaultdict(int)):
            state = {"outer": {"inner": value}}
            with self.assertRaisesRegex(ckpt.UnsupportedError, "'outer/inner"):
                job.protect(state)
        job.close()

    def test_slices_equal_numpys(self):
        state = {f"{order}{dtype}": np.asarray(filled(dtype), order=order)
                 for order in "CF" for dtype in ("f8", "U3", "S1", POINT)}
        save("slices", state)
        stored = ckpt.Store("ckpt-store")["slices"][-1]
        draw = random.Random(1)
        parts = [0, 1, -1, np.int64(1), None, slice(None), slice(None, None, -1), slice(1, 99, 2),
                 slice(2, 1), slice(-9, -1), slice(-9, None, -1), slice(0, None, 10**30)]
        for _ in range(400):
            name = draw.choice(list(state))
            key = draw.choices(parts, k=draw.randrange(4))
            if len(key) < 3 and draw.randrange(2):
                key.insert(draw.randrange(len(key) + 1), ...)
            self.assert_same(stored[name][tuple(key)], state[name][tuple(key)])
        self.assert_same(list(stored["Cf8"]), list(state["Cf8"]))
        for key, error in ((2, IndexError), ((0,) * 4, IndexError), ([0], TypeError),
                           (True, TypeError), ((..., ...), IndexError)):
            self.assertRaises(error, stored["Cf8"].__getitem__, key)

    def test_the_store_names_what_is_missing(self):
        save("one", {"a": {"b": np.ones(2)}})
        store = ckpt.Store()
        self.assertIn("one", list(store))
        self.assertNotIn("two", store)
        snapshot = store["one"].seq(1)
        self.assertEqual((list(snapshot), snapshot.step, snapshot["a/b"][1]), (["a"], 1, 1))
        self.assertRaisesRegex(KeyError, "nowhere", snapshot.__getitem__, "nowhere")
        self.assertRaisesRegex(IndexError, "1 snapshots", store["one"].__getitem__, 1)
        self.assertRaisesRegex(ckpt.Error, "no-store", ckpt.Store, "no-store")


unittest.main()
