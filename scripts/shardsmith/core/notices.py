"""Lines that jobs have for the user. Many jobs meet the same thing, and the user hears of it once in a run."""

import os
from pathlib import Path

from shardsmith.core import cleanup
from shardsmith.core.files import WORK, fingerprint


def _folder(output: Path) -> Path:
    return output / WORK / "notices"


def leave(output: Path, kind: str, text: str) -> bool:
    """Whether this run had no such notice yet."""
    try:
        _folder(output).mkdir(parents=True, exist_ok=True)
        with (_folder(output) / f"{fingerprint(text)}.{kind}").open("xb") as file:
            file.write(os.fsencode(text))
    except FileExistsError:
        return False
    except OSError:  # a full disk must not hide the message about it
        pass
    return True


def read(output: Path, kind: str) -> list[str]:
    files = (file for file in cleanup.listed(_folder(output), cleanup.BY_ID) if file.suffix == f".{kind}")
    return sorted(filter(None, (os.fsdecode(file.read_bytes()) for file in files)))


def clear(output: Path) -> None:
    cleanup.remove(cleanup.listed(_folder(output), cleanup.BY_ID))
