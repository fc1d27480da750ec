"""usage: damage.py JOB HEX. Flips a bit where the job's files hold those bytes."""

import sys
from pathlib import Path


def damage(job, mark):
    files = [file for file in Path("ckpt-store", job).rglob("*") if file.is_file()]
    [file] = [file for file in files if mark in file.read_bytes()]
    file.chmod(0o600)
    file.write_bytes(file.read_bytes().replace(mark, bytes([mark[0] ^ 1]) + mark[1:]))


if __name__ == "__main__":
    damage(sys.argv[1], bytes.fromhex(sys.argv[2]))
