"""Cuts a WebDataset into ranges, and finds the samples of each. A sample is in the range of its first member.

A tar that starts in order is cut only where no sample goes on, so that a range is read without the rest.
Any other is cut anywhere, and its listing tells where the other members lie.
"""

from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise, takewhile
from tempfile import SpooledTemporaryFile

from shardsmith.sources.base import SCHEMA_SAMPLE, Stamp
from shardsmith.sources.kind import Ranges
from shardsmith.sources.listing.archives import samples
from shardsmith.sources.listing.archives.samples import Field, Sample
from shardsmith.sources.streams import contents
from shardsmith.sources.streams.contents import Content

LARGEST_LISTED = 32 << 20
"""Planning reads only the start of a larger tar that is in order, if it is compressed or remote."""
_HELD_IN_MEMORY = 32 << 20


def ranges(tar: Stamp, shard_size: int) -> Ranges:
    """Return ranges of the plain tar, of at most `shard_size` unless one sample, or a tangle of them, is larger."""
    start = samples.start_of(tar)
    bounds, end, size = [0], 0, 0
    for sample in samples.grouped(_members(tar, None), start.infixes):
        own = sum(field.size + 512 for field in sample)
        if start.is_in_order:
            is_cut = sample[0].header >= end > 0 and _end(sample) - bounds[-1] > shard_size
        else:
            is_cut = size > 0 and size + own > shard_size and sample[0].header > bounds[-1]
        if is_cut:
            bounds.append(sample[0].header)
            size = 0
        end, size = max(end, _end(sample)), size + own
    return list(pairwise([*bounds, end if start.is_in_order else end + 1]))


def surveyed(tar: Stamp) -> list[Sample]:
    """Return all samples, or the first ones where the rest is costly to reach."""
    start = samples.start_of(tar)
    if _is_listed(tar):
        return samples.grouped(samples.listed(tar), start.infixes)
    return list(takewhile(lambda own: own[0].header <= start.fields[0].header + SCHEMA_SAMPLE, samples.adjacent(tar)))


def first_members(tar: Stamp) -> list[Field]:
    """Return members that show what the samples have, at no cost beyond that of reading any range."""
    start = samples.start_of(tar)
    found = samples.grouped(start.fields if start.is_in_order else samples.listed(tar), start.infixes)
    return [field for sample in found for field in sample]


def count_before(tar: Stamp, start: int) -> int:
    return len(_within(tar, 0, start))


def read(
    tar: Stamp, start: int, stop: int | None, is_wanted: Callable[[Field], bool], is_glance: bool
) -> Iterator[tuple[Content, Sample]]:
    """Yield each sample of a range, with what gives its bytes. `is_glance` says that only the first may be needed."""
    content, first = contents.plain(tar), samples.start_of(tar)
    if is_glance and not _is_listed(tar):
        yield from ((content, sample) for sample in samples.adjacent(tar))
    elif contents.is_on_disk(content):
        yield from ((content, sample) for sample in _within(tar, start, stop))
    elif first.is_in_order:
        with SpooledTemporaryFile(_HELD_IN_MEMORY) as spool:
            held = _Held(spool, content, is_wanted)
            found = samples.grouped(held.keeping(_members(tar, stop, start)), first.infixes)
            yield from ((held, sample) for sample in found)
    else:
        found = _within(tar, start, stop)
        with SpooledTemporaryFile(_HELD_IN_MEMORY) as spool:
            held = _Held(spool, content, is_wanted)
            held.keeping(sorted((field for sample in found for field in sample), key=lambda field: field.offset))
            yield from ((held, sample) for sample in found)


def _is_listed(tar: Stamp) -> bool:
    is_cheap = tar[1] <= LARGEST_LISTED or contents.is_on_disk(contents.plain(tar))
    return is_cheap or not samples.start_of(tar).is_in_order


def _end(sample: Sample) -> int:
    return sample[-1].offset + sample[-1].size


def _members(tar: Stamp, stop: int | None, start: int = 0) -> Iterable[Field]:
    """Return at least the members of the samples in a range."""
    if not samples.start_of(tar).is_in_order:
        return samples.listed(tar)
    return takewhile(lambda field: stop is None or field.header < stop, samples.fields(tar, start))


def _within(tar: Stamp, start: int, stop: int | None) -> list[Sample]:
    found = samples.grouped(_members(tar, stop, start), samples.start_of(tar).infixes)
    return [own for own in found if start <= own[0].header and (stop is None or own[0].header < stop)]


class _Held:
    """Keeps members as they pass, so that a compressed or remote tar is read once, from front to back."""

    def __init__(self, spool: "SpooledTemporaryFile[bytes]", content: Content, is_wanted: Callable[[Field], bool]):
        self._spool, self._content, self._is_wanted = spool, content, is_wanted
        self._places: dict[int, int] = {}

    def keeping(self, given: Iterable[Field]) -> list[Field]:
        passed = []
        for field in given:
            if self._is_wanted(field._replace(name=field.suffix)) or self._is_wanted(field):
                self._places[field.offset] = self._spool.tell()
                self._spool.write(self._content(field.offset, field.size))
            passed.append(field)
        return passed

    def __call__(self, offset: int, size: int) -> bytes:
        self._spool.seek(self._places[offset])
        return self._spool.read(size)
