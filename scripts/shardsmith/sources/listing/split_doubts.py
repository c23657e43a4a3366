"""Tells a name that evidently gives a split from one that may just hold such a word, as a title does."""

import re

from shardsmith.sources.base import outermost
from shardsmith.sources.listing import splits
from shardsmith.sources.listing.discover import Found
from shardsmith.sources.names import is_compressed, is_media, kind_by_name

_NAMED = 5


def is_train_named(files: list[Found]) -> bool:
    """Whether most files that are not held out say that they are for training, so that names can be trusted."""
    named = [
        None if splits.is_in_title(file.name) else splits.named_split(file.name, broadly=True)
        for file in files
        if file.split == "train"
    ]
    return named.count("train") >= max(1, named.count(None))


def doubtful(files: list[Found], is_train_named_elsewhere: bool = False) -> list[Found]:
    """The files of one source whose names neither plainly hold them out of train nor plainly leave them in."""
    archive = _lone_archive(files)
    has_word = bool(archive and splits.broader_held_out_split(archive))
    asked = [
        file
        for file in files
        if not file.stated_splits and (file.split != "train" or has_word or splits.broader_held_out_split(file.name))
    ]
    if not asked:
        return []
    is_trusted = is_train_named(files) or (
        is_train_named_elsewhere and all(file.split == files[0].split != "train" for file in files)
    )
    is_tree = not is_trusted and is_source_tree(files)

    def is_doubtful(file: Found) -> bool:
        name = file.name if splits.named_split(file.name, broadly=True) else f"{archive}/{file.name}"
        if file.split == "train":
            is_held_out = splits.named_split(name, broadly=True) != "train"
            return is_held_out and not is_tree and _is_data(name) and not splits.is_in_title(name)
        if is_trusted:
            return splits.is_in_title(name)
        return not splits.is_partitioned(name) and (is_tree or not is_evident(name, file.split))

    return list(filter(is_doubtful, asked))


def is_evident(name: str, split: str) -> bool:
    """Whether a data file's name gives this split even where no file is named for train."""
    is_one_record = is_media(name)
    plain = splits.named_split(name.rpartition("/")[0] + "/" if is_one_record else name, exactly=True)
    return _is_data(name) and (plain == split or splits.is_numbered(name))


def is_source_tree(files: list[Found]) -> bool:
    return 2 * sum(_is_data(file.name) for file in files) < len(files)


def listed(files: list[Found]) -> str:
    """Their names, for a message."""
    more = f" and {len(files) - _NAMED:,} more" * (len(files) > _NAMED)
    return ", ".join(file.name for file in files[:_NAMED]) + more


def _is_data(name: str) -> bool:
    """Not code, Markdown or any other file with a suffix that corpora do not use."""
    base = name.rpartition("/")[2]
    if kind_by_name(base):
        return not base.lower().endswith(".md")
    return is_compressed(base) or not re.search(r"\.[A-Za-z]\w*$", base)


def _lone_archive(files: list[Found]) -> str:
    """The name of the archive that is the whole source. It is no part of its members' names, but may give a split."""
    if not files:
        return ""
    first = files[0]
    archive = outermost((first.path, first.size, first.version))[0]
    return archive.rpartition("/")[2] if first.path == f"{archive}/{first.name}" else ""
