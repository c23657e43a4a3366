"""Tars and zips, which are read as their members, and WebDatasets, which are cut between samples."""

from pathlib import Path

from shardsmith.sources import registry, streams
from shardsmith.sources.base import Reading, Span, stamped
from shardsmith.sources.kind import Kind, Ranges, Reader
from shardsmith.sources.registry import register
from shardsmith.sources.streams import File


class ArchiveKind(Kind):
    is_binary = True
    is_archive = True

    def cut(self, file: File, reading: Reading) -> None:
        return None

    def measure(self, file: File, reading: Reading) -> Ranges:
        return [(0, file.size)]

    def unpack(self, file: File, target: Path, reading: Reading) -> Ranges:
        from shardsmith.sources.streams import contents

        streams.write(contents.plain_chunks(stamped(file.span.path)), target)
        return self.measure(streams.peek(Span(str(target), origin=file.span.path), reading), reading)


@register("zip")
class Zip(ArchiveKind):
    """Many other kinds of file are zips inside, so the first bytes alone do not make one."""

    suffixes = ("zip",)


@register("tar")
class Tar(ArchiveKind):
    suffixes = ("tar",)
    compressed_suffixes = "tgz", "tbz2", "txz", "tzst"
    may_gain_fields = True  # It may be a WebDataset.


@register("webdataset")
class WebDataset(ArchiveKind):
    """A tar whose members share their stems."""

    title = "WebDataset"
    unit = "record"

    @property
    def reader(self) -> Reader:
        from shardsmith.sources.kinds.archives import webdataset

        return webdataset

    def measure(self, file: File, reading: Reading) -> Ranges:
        from shardsmith.sources.kinds.archives import tar_parts

        return tar_parts.ranges(stamped(file.span.path), reading.shard_size)


def is_folder(kind: Kind) -> bool:
    """Return whether such a file is read as its members."""
    return kind.is_archive and not isinstance(kind, WebDataset)


def kind_of(file: File, named: Kind | None) -> Kind | None:
    """Return None unless the file is an archive. The mark of a tar does not lie at its start."""
    if not (named.is_archive if named and named.is_binary else b"ustar" in file.head[257:262]):
        return None
    from shardsmith.sources.listing.archives import members

    form = members.form_of(stamped(file.span.path))
    return registry.named(form) if form else None
