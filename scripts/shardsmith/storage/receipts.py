"""What packing reports to the index. All of it is plain JSON, and cheap to import."""

from typing import Any, NotRequired, TypedDict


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


class Counts(TypedDict):
    """The account of a part: `read` is `documents` plus all of `dropped`."""

    read: int
    documents: int
    dropped: dict[str, int]
    """By reason."""
    other: dict[str, int]
    """Further figures that add up over parts, such as `repaired` and `padding`."""


class Size(TypedDict):
    records: int
    tokens: int
    """Padding included."""


class PackedPart(TypedDict):
    split: str
    source: str | None
    """None for a shard in which sources are mixed. Their counts are in parts of their own."""
    counts: Counts
    shards: dict[str, list[Shard]]
    """By format. A part without records has no shards."""
    size: NotRequired[Size]
    """Needed where its records went into shards that are not its own: shuffled ones, or a merged database."""
