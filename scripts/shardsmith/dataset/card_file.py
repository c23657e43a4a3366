"""Whose README.md an output has. Cheap to import.

Users are meant to edit the card, so neither the manifest nor the index lists it. Its last line holds the checksum of
the rest, and it is ours to replace or remove only while that is right.
"""

import hashlib

from shardsmith.storage.base import Storage

NAME = "README.md"
_SEAL = "<!-- Shardsmith keeps this card up to date until you edit it. {} -->\n"


def _seal(content: bytes) -> bytes:
    return _SEAL.format(hashlib.sha256(content).hexdigest()[:16]).encode()


def sealed(text: str) -> bytes:
    return text.encode() + _seal(text.encode())


def is_users(storage: Storage) -> bool:
    """Whether anything but an unedited card has that name."""
    if (storage.folder / NAME).is_symlink():
        return True
    try:
        content = storage.read(NAME)
    except (FileNotFoundError, NotADirectoryError):
        return False
    except (IsADirectoryError, PermissionError):
        return True
    return not content.endswith(_seal(content[: -len(_seal(b""))]))
