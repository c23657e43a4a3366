"""Stored files and shards, as the manifest and the index list them. Plain JSON, and cheap to import."""

from typing import Any, TypedDict


class StoredFile(TypedDict):
    path: str
    """Relative to the output, with forward slashes."""
    bytes: int
    sha256: str


class Shard(TypedDict):
    files: list[StoredFile]
    """The shard itself, then its companions, such as the document offsets of an .npz."""
    records: int
    tokens: int
    details: dict[str, Any]
    """Whatever the format's own index needs."""
