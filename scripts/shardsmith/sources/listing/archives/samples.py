"""Finds the samples of a WebDataset: runs of members whose names agree up to the first dot."""

import re
from collections.abc import Iterator
from itertools import groupby, islice
from typing import NamedTuple

from shardsmith.core.errors import InputError
from shardsmith.sources import names
from shardsmith.sources.base import Stamp
from shardsmith.sources.listing import splits
from shardsmith.sources.listing.archives import entries

_USUAL = {"cls", "json", "txt", "npy", "npz", "pth", "wav", "flac", "mp3", "ogg", "mp4"}
_SAMPLED = 4
_LARGEST_SAMPLED = 64 << 20


class Field(NamedTuple):
    key: str
    name: str
    """All that follows the first dot."""
    header: int
    offset: int
    size: int


def fields(tar: Stamp, start: int = 0) -> Iterator[Field]:
    for header in entries.headers(tar, start):
        path = entries.clean_name(header.name)
        stem, dot, name = (base := path.rpartition("/")[2]).partition(".")
        if header.isdir() or not (stem and dot) or path.startswith("__MACOSX/"):
            continue
        if not header.isreg() or header.issparse():
            raise _NotPlain(
                f"{tar[0]}/{path}", "is a link or a sparse file", "Write the tar with --dereference --hard-dereference"
            )
        yield Field(path.removesuffix(base) + stem, name.lower(), header.offset, header.offset_data, header.size)


def samples(tar: Stamp, start: int = 0) -> Iterator[list[Field]]:
    return (list(own) for _, own in groupby(fields(tar, start), lambda field: field.key))


def is_webdataset(tar: Stamp) -> bool:
    """Whether each of its first samples has several members. A corpus with a file per split and language does not."""
    seen: list[Field] = []
    try:
        for field in islice(fields(tar), 100):
            if len({own.key for own in (*seen, field)}) > _SAMPLED:
                break
            kind = names.kind_by_name(f".{field.name}")
            is_corpus = (kind and not kind.may_be_in_sample) or field.size > _LARGEST_SAMPLED
            if is_corpus or splits.named_split(f"{field.key.rpartition('/')[2]}.{field.name}", exactly=True):
                return False
            seen.append(field)
    except _NotPlain:
        return False
    runs = [[field.name for field in own] for _, own in groupby(seen, lambda field: field.key)]
    suffixes = {field.name.rpartition(".")[2] for field in seen}
    has_media = any(names.is_media(f".{suffix}") for suffix in suffixes)
    is_usual = has_media or ("cls" in suffixes) or (len(runs) > 1 and not suffixes.isdisjoint(_USUAL))
    # Images alone are more likely a class folder, as in cat.1.jpg and cat.2.jpg.
    has_others = not all(names.is_media(f".{suffix}") for suffix in suffixes)
    is_numbered = any(re.match(r"\d+\.", field.name) for field in seen) and len(runs) < 2
    return is_usual and has_others and not is_numbered and all(1 < len(run) == len(set(run)) for run in runs)


class _NotPlain(InputError):
    """A member has no bytes of its own, end to end."""
