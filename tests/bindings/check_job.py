"""A Python job's life, and the mistakes that it catches."""

import os
import select
import signal
import sys
import threading
import time
import types
import unittest

import numpy as np
from damage import damage

import ckpt


class Job(unittest.TestCase):
    def open(self, *holder, **options):
        job = ckpt.Job(self._testMethodName, **options)
        self.addCleanup(job.close)
        if holder:
            job.protect(*holder)
        return job

    def save(self, *states):
        state = {}
        job = self.open(state)
        job.resume()
        for step, values in enumerate(states, 1):
            state.clear()
            state.update(values)
            job.save(step)
        job.close()

    def history(self):
        return ckpt.Store()[self._testMethodName]

    def test_a_resume_changes_in_place_only_what_the_run_did(self):
        def run(last):
            start, grid, rows, step = np.ones(3), np.zeros(3), [], 0
            x, view, same_rows = start, grid[1:], rows
            a = b = np.zeros(2)
            job = self.open(lambda: (x, grid, rows, step, a, b))
            job.resume()
            while step < last:
                x = x + start
                a = a + 1
                b += 2
                view += x[1:]
                step += 1
                same_rows.append(step)
                job.step(step)
            job.save(step)
            job.close()
            return [each.tolist() for each in (start, x, grid, a, b)], rows
        run(2)
        self.assertEqual(run(4), ([[1] * 3, [5] * 3, [0, 14, 14], [4, 4], [8, 8]], [1, 2, 3, 4]))

    def test_types_shapes_and_keys_may_change(self):
        states = [{"w": np.ones(3), "gone": 1}, {"w": np.ones((2, 5), "i2"), "new": "text"},
                  {"w": {"inner": np.ones(2)}, "new": 2.5}]
        self.save(*states)
        for snapshot, state in zip(self.history(), states):
            self.assertEqual(list(snapshot), list(state))
        self.assertEqual(self.history()[1]["w"][...].tolist(), [[1] * 5] * 2)
        self.assertEqual(self.history()[2]["new"], 2.5)

    def test_a_deleted_key_stays_deleted(self):
        for launch in range(3):
            state = types.SimpleNamespace(warm_up=1, step=0)
            job = self.open(state)
            if not job.resume():
                del state.warm_up
            self.assertEqual(vars(state), {"step": launch})
            state.step += 1
            job.save(state.step)
            job.close()

    def test_names_must_match_unless_told_otherwise(self):
        self.save({"a": 1, "b": 2})
        a = c = 0
        job = self.open(lambda: a)
        self.assertRaisesRegex(ckpt.MismatchError, "snapshot has 'b'", job.resume)
        job.ignore("b")
        job.protect(lambda: c)
        self.assertRaisesRegex(ckpt.MismatchError, "protects 'c'", job.resume)
        self.assertRaises(ckpt.OrderError, job.save, 1)
        self.assertEqual(a, 0)
        job.close()
        job = self.open(lambda: a)
        job.ignore("b")
        job.protect(lambda: c, optional=True)
        self.assertEqual((job.resume(), a, c, job.status.restored_step), (True, 1, 0, 1))

    def test_fixed_parameters_are_compared(self):
        for rate, layers, refusal in ((0.5, [1, 2], None), (0.25, [1, 2], r"rate(?s:.*)0\.25"),
                                      (0.5, [1, 3], "layers"), (0.5, [1, 2], None)):
            job = self.open()
            job.fixed(rate=rate, layers=layers, name="", path=None)
            if refusal:
                self.assertRaisesRegex(ckpt.MismatchError, refusal, job.resume)
            else:
                job.resume()
                job.save(1)
            job.close()

    def test_what_could_not_be_looked_up_is_refused(self):
        w, job, holder = np.ones(2), self.open(), types.SimpleNamespace(w=1)
        self.assertRaisesRegex(TypeError, "lambda", job.protect, "w", w)
        self.assertRaisesRegex(TypeError, "lambda", job.protect, w)
        self.assertRaisesRegex(ValueError, "only list", job.protect, lambda: w[:1])
        self.assertRaisesRegex(ValueError, "only list", job.protect, lambda: holder.w)
        self.assertRaisesRegex(KeyError, "'v'", job.protect, holder, "v")
        with self.assertRaises(ckpt.InvalidError):
            job.protect(locals(), "w")
            job.resume()
        job.close()
        job = self.open({"w": w})
        self.assertRaisesRegex(ckpt.InvalidError, "no longer refers", job.resume)
        job.close()
        state = {"w": w}
        job = self.open(state)
        job.resume()
        state = {"w": w + 1}
        self.assertRaisesRegex(ckpt.InvalidError, "no longer refers", job.save, 1)

    def test_only_a_normal_end_finishes_the_run(self):
        for ending in (ValueError, KeyboardInterrupt, SystemExit):
            with self.assertRaises(ending), self.open() as job:
                job.resume()
                job.save(1)
                raise ending
        with self.open() as job:
            self.assertTrue(job.resume())
            threading.Thread(target=lambda: job.request(stop=True)).start()
            with self.assertRaises(ckpt.Stopped):
                while select.select([job], [], []):
                    job.step(2)
        self.assertEqual([each.final for each in self.history()], [False] * 3)
        with self.open() as job:
            job.resume()
        self.assertTrue(self.history()[-1].final)
        self.assertRaisesRegex(ckpt.OrderError, "closed", job.step, 3)
        self.assertFalse(self.open().resume())

    def test_exceptions_in_callbacks_reach_the_caller(self):
        actions = []
        job = self.open()
        job.protect_state("value", lambda: actions.pop()() if actions else 7, print)
        job.resume()
        for action, error in ((lambda: 1 / 0, ZeroDivisionError), (job.close, ckpt.OrderError),
                              (lambda: signal.raise_signal(signal.SIGINT), KeyboardInterrupt)):
            actions.append(action)
            self.assertRaises(error, job.save, 1)
        job.save(2, label="sound", pin=True)
        job.close()
        self.assertEqual([(each.label, each["value"]) for each in self.history()], [("sound", 7)])
        job = self.open()
        job.protect_state("value", int, lambda value: 1 / (value - 7))
        self.assertRaises(ZeroDivisionError, job.resume)
        self.assertRaises(ckpt.OrderError, job.save, 3)

    def test_ctrl_c_ends_a_wait_for_other_ranks(self):
        def interrupt():
            while not any(thread.name == "ckpt" for thread in threading.enumerate()):
                time.sleep(0.01)
            os.kill(os.getpid(), signal.SIGINT)
        with self.assertRaises(KeyboardInterrupt):
            with self.open(rank=0, size=2, launch="alone", timeout=600) as job:
                threading.Thread(target=interrupt).start()
                job.resume()

    def test_other_threads_run_during_a_copy(self):
        big, ticks = np.zeros(32 << 20, "u1"), []
        job = self.open(lambda: big)
        job.resume()
        self.addCleanup(sys.setswitchinterval, sys.getswitchinterval())
        sys.setswitchinterval(1000)  # so the other thread runs only where the GIL is released
        main, done = threading.get_ident(), threading.Event()

        def watch():
            while not done.wait(0.0005):
                ticks.append(sys._current_frames()[main].f_code.co_name)
        threading.Thread(target=watch).start()
        self.addCleanup(done.set)
        while "_call" not in ticks:
            job.save(1)

    def fall_back(self, older, newer, mark):
        self.save(older, newer)
        damage(self._testMethodName, mark)
        state = {}
        job = self.open(state)
        self.assertTrue(job.resume())
        self.assertEqual({name: np.asarray(value).tolist() for name, value in state.items()},
                         {name: np.asarray(value).tolist() for name, value in older.items()})
        job.save(2)

    def test_damaged_data_falls_back_to_other_shapes(self):
        noise = np.random.default_rng(1).integers(256, size=1 << 20, dtype="u1")
        self.fall_back({"a": np.arange(3), "b": 1}, {"a": noise}, noise[5000:5032].tobytes())

    def test_a_damaged_manifest_falls_back_to_other_shapes(self):
        self.fall_back({"a": np.arange(3)}, {"b": b"a mark to find"}, b"a mark to find")

    def test_a_damaged_manifest_falls_back_to_the_same_shapes(self):
        self.fall_back({"a": [1], "b": b"an older value"}, {"a": [2], "b": b"a mark to find"},
                       b"a mark to find")

    def test_files_are_put_back_and_logs_cut(self):
        for launch in range(2):
            with open("rows", "a") as log, open("notes", "w") as notes:
                job = self.open()
                job.protect_log("log", log)
                job.protect_file("notes", "notes")
                self.assertRaisesRegex(TypeError, "mode 'a'", job.protect_log, "other", notes)
                job.resume()
                self.assertEqual([os.path.getsize(name) for name in ("rows", "notes")],
                                 [5 * launch, 4 * launch])
                notes.write("note")
                notes.flush()
                log.write("saved")
                job.save(launch)
                log.write("lost")
                job.close()

    def test_bad_arguments_are_errors(self):
        self.assertRaisesRegex(ValueError, "NUL", ckpt.Job, "a\0b")
        self.assertRaisesRegex(ckpt.InvalidError, "soon", ckpt.Job, "a", every="soon")
        job = self.open(every=0.5, keep=2, staging=64 << 20)
        self.assertRaises(ckpt.OrderError, job.step, 1)
        job.resume()
        self.assertRaises(TypeError, job.step, 1.5)
        self.assertRaises(ValueError, job.save, 2**63)
        self.assertRaises(ckpt.BusyError, self.open)


unittest.main()
