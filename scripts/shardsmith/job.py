"""What a rule runs: `python -P job.py`, with the job as JSON on standard input.

The package is loaded from beside this file, so that the Python of a conda environment needs only the libraries.
"""

import importlib.util
import os
import shlex
import sys


def shell_command(python: str, message: str) -> str:
    return f"{shlex.join([python, '-P', __file__])} <<< {shlex.quote(message)}"


def load_package() -> None:
    spec = importlib.util.spec_from_file_location("shardsmith", os.path.join(os.path.dirname(__file__), "__init__.py"))
    assert spec is not None and spec.loader is not None
    sys.modules["shardsmith"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules["shardsmith"])


def main(message: bytes) -> int:
    from shardsmith.forkserver import client, process

    runs_users_code = process.runs_users_code(message)  # That may import anything, so it gets a fresh process.
    if not runs_users_code and (status := client.hand_over(message)) is not None:
        sys.stderr.flush()
        os._exit(status)  # There is nothing to clean up, and the next job waits.
    process.prepare(allows_pandas=runs_users_code)
    return process.run(message)


if __name__ == "__main__":
    load_package()
    sys.exit(main(sys.stdin.buffer.read()))
