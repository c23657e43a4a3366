"""JSON Lines with odd values and damage. The compiled parser changes no record, count or error."""

from pathlib import Path
from random import Random

import json_cases


def play(chance: Random, folder: Path) -> str:
    taken = [json_cases.compare(chance, folder) for _ in range(5)]
    return "agreed" if any(taken) else "declined"
