"""What a file's name says about it, by the suffixes that the kinds declare."""

from shardsmith.core.urls import without_query
from shardsmith.sources import registry
from shardsmith.sources.base import Reading
from shardsmith.sources.kind import Kind
from shardsmith.sources.streams.compression import SUFFIXES


def kind_by_name(path: str) -> Kind | None:
    """Return the kind of the last suffix, or of the one before that of a compression."""
    stem, dot, suffix = without_query(path).lower().rpartition(".")
    if suffix in SUFFIXES:
        _, dot, suffix = stem.rpartition(".")
    return registry.with_suffix(suffix) if dot else None


def expected_kind(path: str, reading: Reading) -> Kind | None:
    """Return the kind that the config or the name gives a file. The config's applies within an archive, not to it."""
    return registry.named(reading.kind) if reading.kind and not is_archive(path) else kind_by_name(path)


def is_compressed(path: str) -> bool:
    _, dot, suffix = without_query(path).rpartition(".")
    return bool(dot) and suffix.lower() in registry.compressed_suffixes()


def is_stream(path: str, reading: Reading) -> bool:
    """Return whether it is named like a compressed file that can be read only from its start."""
    return is_compressed(path) and not ((kind := expected_kind(path, reading)) and kind.seeks_when_compressed)


def is_archive(path: str) -> bool:
    """Return whether it is named like a tar or a zip."""
    return bool((kind := kind_by_name(path)) and kind.is_archive)


def is_media(path: str) -> bool:
    """Return whether it is named like a file that is one record, such as an image."""
    return bool((kind := kind_by_name(path)) and kind.is_media)


def may_be_sidecar(path: str) -> bool:
    """Return whether it has a suffix, and is not named like a binary kind or a compressed file."""
    kind = kind_by_name(path)
    return (
        "." in path.rpartition("/")[2]
        and not is_compressed(path)
        and not (kind and (kind.is_binary or kind.is_archive))
    )


def sidecar_column(path: str) -> str:
    """Return the column that a sidecar fills: its suffix, or the usual name for what that holds."""
    suffix = path.rpartition(".")[2].lower()
    return {"txt": "text", "cls": "label"}.get(suffix, suffix)


def without_archive_suffix(name: str) -> str:
    if not is_archive(name):
        return name
    stem, _, suffix = name.rpartition(".")
    return stem.rpartition(".")[0] if suffix.lower() in SUFFIXES else stem
