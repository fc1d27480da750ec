"""Python jobs of several ranks. With arguments, this is one rank."""

import os
import subprocess
import sys
import unittest
import uuid

import numpy as np
from damage import damage

import ckpt

ROWS, COLUMNS, GHOST = 5, 4, -7


def expected_grid(step):
    return np.arange(ROWS * COLUMNS, dtype=float).reshape(ROWS, COLUMNS) * 2**step


def run_rank(name, last, quirk=""):
    job = ckpt.Job(name)
    rank, size = job.status.rank, job.status.size
    rows = slice(ROWS * rank // size, ROWS * (rank + 1) // size)
    grid = start = np.pad(expected_grid(0)[rows], [(1, 1), (0, 2)], constant_values=GHOST)
    tags = np.zeros((rows.stop - rows.start, COLUMNS), "S2", order="F")
    fields, step, rng = {"tags": tags}, 0, np.random.default_rng(rank * (quirk == "seeds"))
    own = {"list": [rank], "array": np.zeros(rank)}
    job.fixed(rows=ROWS)
    job.protect(lambda: (grid, fields))
    job.block("grid", (ROWS, COLUMNS), (rows.start, 0), ghosts=(1, (0, 2)))
    job.block("fields/tags", (ROWS, COLUMNS), (rows.start, 0), order="F")
    job.protect(lambda: (step, rng), shared=True)
    if quirk in ("private", "ignored"):
        job.protect(lambda: own)
    if quirk == "ignored":
        job.ignore("own")
    job.resume()
    assert (grid[[0, -1]] == GHOST).all() and (grid[:, -2:] == GHOST).all()
    assert (start[1:-1, :-2] == expected_grid(0)[rows]).all() and fields["tags"] is tags
    assert (grid[1:-1, :-2] == expected_grid(step)[rows]).all()
    assert not step or (tags == expected_grid(0)[rows].astype(int).astype("S2")).all()
    print(step)
    while step < int(last):
        grid = np.asfortranarray(grid * 2)
        tags[...] = expected_grid(0)[rows].astype(int)
        rng.random()
        step += 1
        job.save(step)
    job.close()


class Ranks(unittest.TestCase):
    def launch(self, size, *arguments):
        """What each rank printed: the step that it resumed from, or its exception."""
        common = {**os.environ, "CKPT_SIZE": str(size), "CKPT_LAUNCH": uuid.uuid4().hex}
        command = [sys.executable, __file__, self._testMethodName, *map(str, arguments)]
        ranks = [subprocess.Popen(command, env={**common, "CKPT_RANK": str(rank)}, text=True,
                                  stdout=subprocess.PIPE, stderr=subprocess.PIPE)
                 for rank in range(size)]
        printed = [each.communicate() for each in ranks]
        return [err if each.returncode else int(out) for each, (out, err) in zip(ranks, printed)]

    def newest(self):
        return ckpt.Store()[self._testMethodName][-1]

    def test_blocks_and_shared_values_suit_any_number_of_ranks(self):
        for step, size in enumerate([3, 2, 2, 6, 1]):  # one of six has no rows
            self.assertEqual(self.launch(size, step + 1), [step] * size)
            snapshot = self.newest()
            np.testing.assert_array_equal(snapshot["grid"], expected_grid(step + 1))
            self.assertEqual(snapshot["fields"]["tags"][3, 1:].tolist(), [b"13", b"14", b"15"])
        self.assertEqual(sorted(snapshot), ["fields", "grid", "rng", "rows", "step"])
        self.assertEqual(snapshot["rng"].random(), np.random.default_rng(0).random(6)[-1])

    def test_a_private_value_needs_the_same_ranks(self):
        self.launch(2, 1, "private")
        self.assertEqual(self.newest().rank(1)["own"]["list"], [1])
        self.assertEqual(self.newest().rank(1)["grid"].shape, (3, COLUMNS))
        self.assertRaisesRegex(ckpt.MismatchError, "its own 'own'", self.newest().get, "own")
        self.assertIn("each of 2 ranks saved its own 'own'", self.launch(1, 2, "private")[0])
        self.assertEqual(self.launch(2, 2, "private"), [1, 1])
        self.assertEqual(self.launch(3, 3, "ignored"), [2, 2, 2])

    def test_shared_values_must_be_equal(self):
        self.assertIn("__python__/shared", str(self.launch(2, 1, "seeds")))

    def test_damage_falls_back(self):
        self.launch(1, 2)
        damage(self._testMethodName, expected_grid(2)[1].tobytes())
        self.assertEqual(self.launch(1, 2), [1])

    def test_a_wrong_block_is_refused(self):
        job = ckpt.Job(self._testMethodName)
        self.addCleanup(job.close)
        grid = np.zeros((2, 3))
        job.protect(lambda: grid)
        self.assertRaises(ckpt.NotFoundError, job.block, "gird", (2, 3), (0, 0))
        for shape, start, ghosts in [((2, 3), (1, 0), 0), ((9, 9), (-1, 0), 0), (6, 0, 0),
                                     ((2, 3), 0, 0), ((2, 3), (0, 0), 2), ((2, 3), (0, 0), [0])]:
            self.assertRaises(ckpt.InvalidError, job.block, "grid", shape, start, ghosts=ghosts)


if __name__ == "__main__":
    if sys.argv[1:]:
        run_rank(*sys.argv[1:])
    else:
        unittest.main()
