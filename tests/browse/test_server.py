"""The server, as any HTTP client sees it."""

import http.client
import io
import json
import pathlib
import subprocess
import unittest
import urllib.parse

import numpy

from site_under_test import MARKUP, Site, until


class Server(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.site = Site(cls.addClassCleanup)
        cls.site.run("gallery")
        cls.site.save_zoo()
        cls.site.save_blocks("fortran", "F")

    def status(self, *args, **parameters):
        response = self.site.ask(*args, **parameters)
        response.hang_up()
        return response.status

    def answer(self, name, status=200, **parameters):
        response = self.site.ask(name, **parameters)
        found = json.load(response)
        response.hang_up()
        self.assertEqual(response.status, status, found)
        return found

    def picture(self, **parameters):
        response = self.site.ask("picture", **parameters)
        self.assertEqual(response.status, 200)
        about = json.loads(response.headers["Ckpt-Picture"])
        indices = [r["start"] + r["step"] * numpy.arange(r["count"]) for r in about["ranges"]]
        return numpy.frombuffer(response.read(), "<f8"), indices, about

    def children(self):
        tasks = pathlib.Path(f"/proc/{self.site.server.pid}/task")
        try:
            return [pid for path in tasks.glob("*/children") for pid in path.read_text().split()]
        except OSError:  # a thread has just ended
            return self.children()

    def test_data_needs_the_token_and_not_in_a_url_or_cookie(self):
        token = self.site.token
        wrong = token[:-1] + ("0" if token[-1] != "0" else "1")
        for headers in ({}, {"Cookie": f"token={token}"}, *({"Authorization": f"Bearer {t}"} for t in (wrong, token[:-1], ""))):
            self.assertEqual(self.status("jobs", headers=headers, token=token), 401)
        self.assertEqual(self.status("jobs"), 200)
        self.assertEqual(self.status("jobs", "POST", {}, f"token={token}"), 200)
        self.assertEqual(urllib.parse.urlsplit(self.site.url).fragment, f"token={token}")

    def test_host_and_origin_are_checked(self):
        for host, origin, expected in (
            ("localhost:9", "http://localhost:9", 200),
            ("[::1]:9", None, 200),
            ("localhost.example", None, 403),
            ("127.0.0.1:9.example", None, 403),
            ("localhost:9", "http://localhost:10", 403),
            ("localhost:9", "null", 403),
        ):
            headers = self.site.authorized(Host=host, **({"Origin": origin} if origin else {}))
            self.assertEqual([self.status(path, headers=headers) for path in ("/", "jobs")], [expected] * 2, host)

    def test_it_listens_on_loopback_alone(self):
        rows = [line.split() for line in pathlib.Path("/proc/net/tcp").read_text().splitlines()]
        listening = [row[1] for row in rows if row[3] == "0A" and row[1].endswith(f":{self.site.port:04X}")]
        self.assertEqual(listening, [f"0100007F:{self.site.port:04X}"])

    def test_the_page_has_a_strict_policy_and_no_secret(self):
        response = self.site.ask("/", headers={})
        self.assertIn("default-src 'none'", response.headers["Content-Security-Policy"])
        self.assertNotIn("unsafe", response.headers["Content-Security-Policy"])
        self.assertIsNone(response.headers["Set-Cookie"])
        self.assertNotIn(self.site.token.encode(), response.read())

    def test_get_changes_nothing(self):
        for name in ("pin", "unpin", "checkpoint"):
            self.assertEqual(self.status(name, snapshot="zoo@1", job="zoo"), 405)
        self.assertFalse(self.site.snapshots("zoo")[0]["pinned"])

    def test_only_the_store_is_served(self):
        self.site.run("ckpt", "export", "zoo", "outside.sqlite")
        for name in ("outside.sqlite", "./outside.sqlite", "../ckpt-store/zoo", "--help"):
            self.assertIn(self.status("download", snapshot=name, format="npz"), (400, 404))
            self.assertIn(self.status("view", snapshot=name, region="reals"), (400, 404))
        self.assertEqual(self.status("events", job="../ckpt-store/zoo"), 400)

    def test_bad_input_is_explained(self):
        ramp = {"snapshot": "gallery@1", "region": "ramp"}
        for name, status, parameters, words in (
            ("view", 400, {"snapshot": "gallery@1"}, "'region' is missing"),
            ("view", 400, ramp | {"slice": "9999"}, "outside axis 0"),
            ("view", 400, ramp | {"rank": "-1"}, "no rank"),
            ("cells", 400, ramp, "at most 4096 values"),
            ("text", 400, ramp, "no text"),
            ("picture", 400, {"snapshot": "fortran", "region": "field"}, "has 3"),
            ("picture", 400, {"snapshot": "zoo", "region": "particles"}, "name a field"),
            ("snapshot", 500, {"snapshot": "zoo@9"}, "does not exist"),
            ("download", 500, ramp | {"format": "sqlite"}, "only npy, npz and csv"),
        ):
            self.assertIn(words, self.answer(name, status, **parameters)["error"])

    def test_a_taken_port_is_explained(self):
        second = subprocess.run(["ckpt", "browse", "--port", str(self.site.port)], env=self.site.environment,
                                capture_output=True, text=True)
        self.assertEqual(second.returncode, 1)
        self.assertIn("without --port", second.stderr)

    def test_a_large_picture_is_sampled_where_it_says(self):
        for extra, side in (({}, 512), ({"fine": 1}, 1024), ({"slice": "::-1, 7::3"}, 512)):
            values, (rows, columns), _ = self.picture(snapshot="gallery@1", region="ramp", **extra)
            self.assertTrue(side / 2 < len(rows) <= side and side / 2 < len(columns) <= side)
            numpy.testing.assert_array_equal(values, (rows[:, None] * 10000 + columns).ravel())

    def test_a_picture_reads_a_bounded_number_of_chunks(self):
        """The column crosses all 1050 chunks of the region."""
        values, (rows, _), _ = self.picture(snapshot="gallery@1", region="ramp", slice=":, 5")
        self.assertLessEqual(len(rows), 1024)
        numpy.testing.assert_array_equal(values, rows * 10000 + 5)
        self.assertEqual(len(self.picture(snapshot="gallery@1", region="ramp", slice=":, 5", fine=1)[0]), 2100)

    def test_wide_integers_and_infinities_keep_their_differences(self):
        values, _, about = self.picture(snapshot="gallery@1", region="top")
        self.assertEqual([int(about["offset"]) + int(v) for v in values], [2**64 - 1 - i for i in range(64)])
        values = self.picture(snapshot="gallery@2", base="gallery@1", region="wide")[0]
        self.assertEqual(values.tolist(), [0] * 36 + [3] + [0] * 27)
        self.assertEqual(self.picture(snapshot="gallery@2", base="gallery@1", region="extremes")[0].tolist(), [0] * 64)

    def test_every_kind_of_region_can_be_read(self):
        for region in self.answer("snapshot", snapshot="zoo")["regions"]:
            subject = {"snapshot": "zoo", "region": region["name"]}
            if self.answer("view", **subject)["content"] == "text":
                self.assertTrue(self.answer("text", **subject)["text"])
            else:
                self.assertEqual(bool(self.answer("cells", slice=":2", **subject)["cells"]), region["count"] > 0)

    def test_a_download_is_the_export(self):
        response = self.site.ask("download", snapshot="fortran@1", region="field[3, 24:26]", format="npy")
        self.assertEqual(numpy.load(io.BytesIO(response.read()))[:, 7].tolist(), [3024007, 3025007])
        response = self.site.ask("download", snapshot="gallery@1", region=MARKUP, format="csv")
        self.assertEqual(response.headers.get_filename(), f"gallery@1-{MARKUP}.csv")

    def test_a_download_streams_and_ends_with_its_reader(self):
        response = self.site.ask("download", snapshot="gallery@1", region="ramp", format="npy")
        self.assertEqual(response.read(6), b"\x93NUMPY")
        exporters = [pathlib.Path(f"/proc/{pid}") for pid in self.children()]
        self.assertTrue(exporters, "the export waits for its reader")
        response.hang_up()
        until(lambda: not any(path.exists() for path in exporters), "the export to end")

    def test_damage_breaks_a_download_off(self):
        self.site.run("specimen", "edits")
        for path in (self.site.store / "edits").glob("*.db"):
            size = path.stat().st_size
            if size > 1 << 20:
                with path.open("r+b") as file:
                    file.seek(size * 3 // 4)
                    file.write(b"damage" * 100)
        response = self.site.ask("download", snapshot="edits@1", region="grid", format="npy")
        self.assertRaises(http.client.IncompleteRead, response.read)
        self.assertIn("grid", self.answer("picture", 500, snapshot="edits@1", region="grid")["error"])


if __name__ == "__main__":
    unittest.main()
