"""Finds the samples of a WebDataset: the members that share a stem, wherever they lie in the tar."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache
from itertools import groupby, islice
from typing import NamedTuple

from shardsmith.core.errors import InputError
from shardsmith.sources import names
from shardsmith.sources.base import Stamp
from shardsmith.sources.listing import splits
from shardsmith.sources.listing.archives import entries, listings

USUAL = {"cls", "json", "txt", "npy", "npz", "pth", "wav", "flac", "mp3", "ogg", "mp4"}
_NOTES = re.compile(r"(?:.*/)?(?:README|LICEN[CS]E)")
_FIRST_MEMBERS, _FIRST_BYTES, _FIRST_SAMPLES = 256, 2 << 20, 4
_LARGEST_SAMPLED = 64 << 20


class Field(NamedTuple):
    key: str
    name: str
    """All that follows the key and its dot, as it is spelled."""
    header: int
    offset: int
    size: int

    @property
    def suffix(self) -> str:
        return self.name.rpartition(".")[2].lower()


Sample = list[Field]


class Start(NamedTuple):
    """What the first members of a tar show."""

    fields: list[Field]
    infixes: frozenset[str]
    """What stands between the dots in several samples, as `seg` in 1.seg.png and 2.seg.png."""
    is_in_order: bool
    """Whether it starts with samples of several members, which are adjacent."""


def fields(tar: Stamp, start: int = 0) -> Iterator[Field]:
    """Yield the members from a position on. Their keys end at the first dot."""
    for header in entries.headers(tar, start):
        path = entries.clean_name(header.name)
        if not header.isdir() and (field := _field(path, header.offset, header.offset_data, header.size)):
            if not header.isreg() or header.issparse():
                raise _not_plain(tar, path)
            yield field


def listed(tar: Stamp) -> list[Field]:
    """Return all members from the tar's listing, which is kept and resolves links, but has no places of headers."""
    found = []
    for entry in sorted(listings.entries_of(tar), key=lambda entry: entry.offset):
        if field := _field(entry.name, entry.offset, entry.offset, entry.size):
            if entry.problem:
                raise _not_plain(tar, entry.name)
            found.append(field)
    return found


def _field(path: str, header: int, offset: int, size: int) -> Field | None:
    stem, dot, name = (base := path.rpartition("/")[2]).partition(".")
    if not (stem and dot) or path.startswith("__MACOSX/"):
        return None
    return Field(path.removesuffix(base) + stem, name, header, offset, size)


def grouped(given: Iterable[Field], infixes: Collection[str]) -> list[Sample]:
    """Return the samples in the order of their first members.

    A key that comes again with a member that it had starts another sample, as in shards that `cat` has joined.
    """
    found: list[Sample] = []
    latest: dict[str, Sample] = {}
    for key, members in groupby(_with_dotted_keys(list(given), infixes), lambda field: field.key):
        run, earlier = list(members), latest.get(key)
        if earlier and {field.name for field in earlier}.isdisjoint(field.name for field in run):
            earlier += run
        else:
            latest[key] = run
            found.append(run)
    return [sample for sample in found if len(sample) > 1 or not _NOTES.fullmatch(sample[0].key)]


def adjacent(tar: Stamp) -> Iterator[Sample]:
    """Yield the first samples of a tar that is in order, without reading on to its end."""
    rest, held, infixes = fields(tar), list[Field](), start_of(tar).infixes
    while more := list(islice(rest, 32)):
        found = grouped(held := held + more, infixes)
        yield from found[:-1]
        last = {field.offset for sample in found[-1:] for field in sample}
        held = [field for field in held if field.offset in last]
    yield from grouped(held, infixes)


def _infix(field: Field) -> str:
    return field.name.rpartition(".")[0]


def _is_word(infix: str) -> bool:
    return infix[:1].isalpha() or infix.startswith("_")


def _with_dotted_keys(given: list[Field], infixes: Collection[str]) -> list[Field]:
    """Move to the key what stands between the dots of v1.2_cat.jpg, but not of 1.seg.png beside 1.jpg."""
    doubtful = {field.key for field in given if "." in field.name and _infix(field) not in infixes}
    if not doubtful:
        return given
    suffixes: dict[str, dict[str, set[str]]] = {key: defaultdict(set) for key in doubtful}
    for field in given:
        if field.key in doubtful:
            suffixes[field.key][_infix(field)].add(field.suffix)
    moved = {(key, infix) for key, own in suffixes.items() for infix in _of_other_samples(own, infixes)}
    return [
        field._replace(key=f"{field.key}.{_infix(field)}", name=field.name.rpartition(".")[2])
        if (field.key, _infix(field)) in moved
        else field
        for field in given
    ]


def _of_other_samples(suffixes: dict[str, set[str]], known: Collection[str]) -> list[str]:
    """Return the infixes that name samples of their own, among files whose names agree up to the first dot."""
    unknown = [infix for infix in suffixes if infix and infix not in known]
    if len(unknown) < len(suffixes):  # There is a sample of this key, and only its like is another.
        return [infix for infix in unknown if len(suffixes[infix]) > 1 and suffixes[infix] == suffixes.get("")]
    are_fields = len(unknown) > 1 and all(_is_word(infix) and len(own) == 1 for infix, own in suffixes.items())
    return [] if are_fields else unknown


def _shared_infixes(seen: list[Field]) -> frozenset[str]:
    """A word counts if two keys have it. A number, as of a clip's frames, counts if all do; the last may be cut off."""
    counts = Counter(infix for _, infix in {(field.key, _infix(field)) for field in seen})
    every = max(len({field.key for field in seen}) - 1, _FIRST_SAMPLES)
    return frozenset(infix for infix, count in counts.items() if infix and count >= (2 if _is_word(infix) else every))


@lru_cache(16)
def start_of(tar: Stamp) -> Start:
    seen: list[Field] = []
    try:
        for field in islice(fields(tar), _FIRST_MEMBERS):
            seen.append(field)
            is_enough = field.offset > _FIRST_BYTES and len({own.key for own in seen}) > _FIRST_SAMPLES
            if is_enough or field.size > _LARGEST_SAMPLED:
                break
    except _NotPlain:
        return Start(seen, frozenset(), False)
    infixes = _shared_infixes(seen)
    found, places = grouped(seen, infixes), {field.offset: place for place, field in enumerate(seen)}
    are_adjacent = all(places[own[-1].offset] - places[own[0].offset] == len(own) - 1 for own in found)
    return Start(seen, infixes, are_adjacent and 2 * sum(len(own) > 1 for own in found) > len(found))


def is_webdataset(tar: Stamp) -> bool:
    """Judge by its start if that is in order, and else by its listing, which a folder needs as well."""
    start = start_of(tar)
    first = grouped(start.fields, start.infixes)
    if any(_is_corpus(field) for sample in first[:_FIRST_SAMPLES] for field in sample):
        return False
    if start.is_in_order and (_are_samples(first[:_FIRST_SAMPLES]) or _are_samples(first)):
        return True
    try:
        found = grouped(members := listed(tar), start.infixes)
    except _NotPlain:
        return False
    # Only a folder has splits.
    folders = {field.key.rpartition("/")[0] for field in members}
    has_splits = any(splits.named_split(f"{folder}/a.jpg") for folder in folders)
    return _are_samples(found) and not has_splits and not any(map(_is_corpus, members))


def _is_corpus(field: Field) -> bool:
    """Return whether it holds many records, as in a corpus with a file for each split and language."""
    kind, base = names.kind_by_name(f".{field.name}"), f"{field.key.rpartition('/')[2]}.{field.name}"
    if (kind and not kind.may_be_in_sample) or field.size > _LARGEST_SAMPLED:
        return True
    return bool(splits.named_split(base.lower(), exactly=True))


def _are_samples(found: list[Sample]) -> bool:
    suffixes = {field.suffix for sample in found for field in sample}
    media = {suffix for suffix in suffixes if names.is_media(f".{suffix}")}
    several = [own for own in found if 1 < len(own) == len({field.name for field in own})]
    if not several:  # A folder could not read such files.
        return len(found) > 1 and suffixes <= USUAL and not any(names.kind_by_name(f".{own}") for own in suffixes)
    if suffixes == media:  # Images alone are more likely a class folder, unless they are named like masks.
        return 2 * sum(any(_is_word(_infix(field)) for field in own) for own in several) > len(found) > 1
    usual = media | (USUAL if len(found) > 1 else {"cls"})
    count = sum(any(field.suffix in usual for field in own) for own in several)
    if 2 * count >= len(found):
        return True
    # Few pictures may have a caption. Class folders stay what they are, whatever lies beside a few of their files.
    pictures = sum(any(field.suffix in media for field in own) for own in found)
    is_flat = len({own[0].key.rpartition("/")[0] for own in found}) == 1
    return is_flat and count > len(found) - pictures and 2 * pictures > len(found)


class _NotPlain(InputError):
    """A member has no bytes of its own, end to end."""


def _not_plain(tar: Stamp, path: str) -> _NotPlain:
    cure = "Write the tar with --dereference --hard-dereference"
    return _NotPlain(f"{tar[0]}/{path}", "is a link or a sparse file", cure)
