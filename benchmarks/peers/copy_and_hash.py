"""`cp` each file of a folder and take its SHA-256, with OpenSSL's code, which is faster than `sha256sum`.

copy_and_hash.py FOLDER OUT FILES_AT_A_TIME
"""

import hashlib
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path


def copy_and_hash(path: Path, out: Path) -> str:
    subprocess.run(["cp", "--reflink=never", path, out], check=True)
    with (out / path.name).open("rb") as copy:
        return hashlib.file_digest(copy, "sha256").hexdigest()


if __name__ == "__main__":
    with ThreadPoolExecutor(int(sys.argv[3])) as pool:
        print(*pool.map(partial(copy_and_hash, out=Path(sys.argv[2])), sorted(Path(sys.argv[1]).iterdir())))
