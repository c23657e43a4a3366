"""Decides whether the splits that the files' names give are kept, and writes sources that keep them."""

import os
from collections import defaultdict
from contextlib import suppress
from glob import escape
from pathlib import Path

from shardsmith.core.errors import ShardsmithError
from shardsmith.pipeline.config import validate
from shardsmith.sources.listing import split_doubts
from shardsmith.sources.listing.discover import Found
from shardsmith.sources.listing.splits import is_in_title
from shardsmith.steps.read import guesses
from shardsmith.steps.read.inputs import file_sets

Entry = dict[str, str]
_MOST_LISTED = 20


def why_all_are_train(files: list[Found], path: str) -> str | None:
    """The reason to overrule the names, or None if they are kept. Files that may be held out are never taken in."""
    doubtful = split_doubts.doubtful(files)
    splits = {file.split for file in files}
    if len(splits) == 1 and (splits != {"train"} or len(doubtful) == len(files)):
        return "These files are named for another split, but there is nothing else to train on."
    if not doubtful:
        return None
    names = {file.name for file in doubtful}
    are_others_held_out = any(file.split != "train" and file.name not in names for file in files)
    are_words = split_doubts.is_source_tree(files) or any(is_in_title(file.name) for file in doubtful)
    if are_words and not are_others_held_out:
        return f"A word in these names is taken for just a word, not for a split: {split_doubts.listed(doubtful)}."
    raise ShardsmithError(
        f"{path}: has files whose names may or may not hold them out of train: {split_doubts.listed(doubtful)}. "
        "To train on all files, add `--split train`. To hold these out, name only the others here, and then add "
        "these to the config as a source with a `split`."
    )


def exact_sources(
    entries: list[Entry], folder: str, wanted: list[Found], split: str | None, output: Path
) -> list[Entry]:
    """The first of several ways to name the files that gives just those, each in its split.

    A glob passes the card by, and the splits of its files are then judged by fewer names.
    """
    wanted = [file._replace(split=split) for file in wanted] if split else wanted
    by_split: dict[tuple[str, str], list[Found]] = defaultdict(list)
    for file in wanted:
        by_split[file.split, os.path.dirname(file.path)].append(file)
    globs = [{"path": _glob_of(own), "split": name} for (name, _), own in by_split.items()]
    each = [{"path": str(file.path), "split": file.split} for file in wanted]
    expected = sorted(_described(file, file.split) for file in wanted if file.size)
    for attempt in entries, *(own for own in (globs, each) if len(own) <= _MOST_LISTED):
        with suppress(ShardsmithError):
            if _files_of([own | {"split": split} if split else own for own in attempt], output) == expected:
                return attempt
    raise ShardsmithError(
        f"{folder}: no pattern tells the data of each split from the other files. Move those away, or name the files "
        "of one split, with `--split`."
    )


def _files_of(entries: list[Entry], output: Path) -> list[tuple[str, str, int]]:
    """The paths that a run would read, each with its split."""
    config = validate({"input": entries, "tokenizer": "none"}, "PATH")
    sets = guesses.settled(config, list(file_sets(config, output)))
    return sorted(_described(file, own.split) for own in sets for file in own.files if file.size)


def _described(file: Found, split: str) -> tuple[str, str, int]:
    """A pattern must also take in the files that are joined to this one."""
    return (
        os.path.normpath(file.path),
        split,
        len(file.joined.sidecars) + (file.joined.row is not None) if file.joined else 0,
    )


def _glob_of(files: list[Found]) -> str:
    """For files in one folder."""
    if len(files) == 1:
        return str(files[0].path)
    start = os.path.commonprefix([file.path for file in files])  # noqa: RUF071, because part of a name is wanted
    end = os.path.commonprefix([file.path[len(start) :][::-1] for file in files])[::-1]  # noqa: RUF071
    return f"{escape(start)}*{escape(end)}"
