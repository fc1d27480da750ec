"""A scratch store with `ckpt browse` serving it. CKPT_BIN names the built programs."""

import http.client
import json
import os
import pathlib
import subprocess
import tempfile
import time
import urllib.parse

MARKUP = "<img src=x onerror=alert(1)>&#\"'"
PATIENCE = 120


def until(condition, what):
    """Returns the condition's first true value."""
    end = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < end, f"timed out waiting for {what() if callable(what) else what}"
        time.sleep(0.03)
    return value


class Site:
    def __init__(self, add_cleanup):
        folder = tempfile.TemporaryDirectory(prefix="ckpt-browse-", ignore_cleanup_errors=True)
        add_cleanup(folder.cleanup)
        self.add_cleanup = add_cleanup
        self.folder = pathlib.Path(folder.name)
        self.store = self.folder / "ckpt-store"
        self.store.mkdir(mode=0o700)
        self.environment = {
            "PATH": os.environ["CKPT_BIN"],
            "XDG_RUNTIME_DIR": folder.name,
            "CKPT_LISTEN": "127.0.0.1",
        }
        self.server = self.start("ckpt", "browse", "--json", stdout=subprocess.PIPE)
        with self.server.stdout as output:
            printed = json.loads(output.readline())
        self.url, self.port, self.token = printed["url"], printed["port"], printed["token"]
        add_cleanup(self.stop)

    def stop(self):
        self.server.terminate()
        assert self.server.wait(PATIENCE) == 0

    def start(self, *words, stdout=subprocess.DEVNULL, **variables):
        process = subprocess.Popen(words, cwd=self.folder, env=self.environment | variables, stdout=stdout)
        self.add_cleanup(process.wait)
        self.add_cleanup(process.kill)
        return process

    def run(self, *words, **variables):
        return subprocess.run(
            words, cwd=self.folder, env=self.environment | variables, stdout=subprocess.PIPE, check=True
        ).stdout

    def snapshots(self, job):
        return json.loads(self.run("ckpt", "ls", "--json", job))

    def save_zoo(self):
        (self.folder / "notes.txt").write_text("first line\nsecond line\n")
        self.run("specimen", "zoo")

    def save_blocks(self, job, order, bumps=("0", "0")):
        """Two ranks' halves of a 40 x 50 x 300 array, whose cell x, y, z is 1e6 x + 1e3 y + z."""
        ranks = [
            self.start("specimen", "block", order, bumps[rank], f"0,{25 * rank},0,40,25,300",
                       CKPT_JOB=job, CKPT_RANK=str(rank), CKPT_SIZE="2")
            for rank in range(2)
        ]
        assert [rank.wait(PATIENCE) for rank in ranks] == [0, 0]

    def ask(self, name, method="GET", headers=None, body=None, **parameters):
        """With the token, unless there are `headers`."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)
        self.add_cleanup(connection.close)
        path = name if name.startswith("/") else f"/api/{name}?{urllib.parse.urlencode(parameters)}"
        connection.request(method, path, body, self.authorized() if headers is None else headers)
        response = connection.getresponse()
        response.hang_up = lambda: (response.close(), connection.close())
        return response

    def authorized(self, **headers):
        return {"Authorization": f"Bearer {self.token}", **headers}
