"""Where a data set was made, which `verify --repair` needs. It is not in the manifest, which is the same anywhere."""

import json
import os
from typing import NamedTuple

from shardsmith.core.files import WORK, canonical
from shardsmith.storage.base import Storage

NAME = f"{WORK}/origin.json"
REPAIRING = "SHARDSMITH_REPAIRING"
"""The environment variable by which `verify --repair` tells the run that it may publish only the same data set."""


class Origin(NamedTuple):
    directory: str
    """The working directory, at which the config's paths start."""
    plan: str
    """Stands for the inputs, the tokenizer, the config and the version of Shardsmith."""


def encode(plan: str) -> bytes:
    return canonical(Origin(os.getcwd(), plan)._asdict()).encode()


def read(storage: Storage) -> Origin | None:
    try:
        return Origin(*map(str, Origin(**json.loads(storage.read(NAME)))))
    except (FileNotFoundError, ValueError, TypeError):
        return None
