"""Splits of any name, as the `datasets` library writes them: data/holdout-00000-of-00001.parquet, or a folder each."""

import re
from collections import defaultdict

from shardsmith.sources.listing import splits
from shardsmith.sources.listing.discover import Found
from shardsmith.sources.names import is_archive

_SHARD = re.compile(r"(\w+(?:\.\w+)*)-[0-9]{5}-of-[0-9]{5}[^.]*\..*")
_NO_SPLITS = {"data", "part", "shard", "chunk"}
_SAVED = "dataset_dict.json"


def with_stated_splits(files: list[Found]) -> list[Found]:
    """For the files whose split no card has stated."""
    saved = {file.name.rpartition("/")[0] for file in files if file.name.endswith(_SAVED)}
    by_folder: dict[str, dict[str, str]] = defaultdict(dict)
    for file in (file for file in files if "-of-" in file.name and not file.stated_splits):
        folder, _, base = file.name.rpartition("/")
        parent, _, own = folder.rpartition("/")
        if folder and parent in saved:
            by_folder[f"{parent}/{_SAVED}"][file.name] = own
        elif (match := _SHARD.fullmatch(base)) and match[1] not in _NO_SPLITS:
            by_folder[folder][file.name] = match[1]
    stated: dict[str, str] = {}
    for folder, given in by_folder.items():
        if folder.endswith(_SAVED) or _are_splits(folder, set(given.values())):
            usual = splits.usual_names(given.values())
            stated |= {name: usual[split] for name, split in given.items()}
    return [file.stating(stated[file.name]) if file.name in stated else file for file in files] if stated else files


def _are_splits(folder: str, stems: set[str]) -> bool:
    """They are in a repository's folder `data`, and wherever one is for training. Elsewhere they may be topics."""
    parent, _, own = folder.rpartition("/")
    if own == "data" and (not parent or is_archive(parent)):
        return True
    return any(re.match(r"train(?:$|[_.])", stem) for stem in stems) and not splits.is_in_split_folder(folder)
