"""What a file's name says about it."""

import re

COMPRESSED = {"gz", "gzip", "zst", "zstd", "bz2", "xz", "lz4", "tgz", "tbz2", "txz", "tzst"}
KIND_BY_SUFFIX = {
    **dict.fromkeys(["txt", "text", "md"], "text"),
    **dict.fromkeys(["jsonl", "ndjson", "jsonlines"], "jsonl"),
    **dict.fromkeys(["parquet", "pq"], "parquet"),
    **dict.fromkeys(["arrow", "arrows", "feather"], "arrow"),
    **dict.fromkeys(["jpg", "jpeg", "png", "gif", "bmp", "webp", "tif", "tiff", "avif", "ppm", "pgm"], "image"),
    **dict.fromkeys(["csv", "tsv"], "csv"),
    **dict.fromkeys(["tar", "tgz", "tbz2", "txz", "tzst"], "tar"),
    "zip": "zip",
    "json": "json",
    "wet": "wet",
}
ARCHIVE_SUFFIX = re.compile(r"\.(?:tar(?:\.(?:gz|gzip|zst|zstd|bz2|xz|lz4))?|tgz|tbz2|txz|tzst|zip)$", re.IGNORECASE)


def is_compressed(path: str) -> bool:
    _, dot, suffix = path.rpartition(".")
    return bool(dot) and suffix.lower() in COMPRESSED


def is_archive(path: str) -> bool:
    """Whether it is named like a tar or a zip."""
    return kind_by_name(path) in ("tar", "zip")


def kind_by_name(path: str) -> str | None:
    """By the last suffix, or the one before that of a compression."""
    stem, dot, suffix = path.lower().rpartition(".")
    if suffix in COMPRESSED and suffix not in KIND_BY_SUFFIX:
        _, dot, suffix = stem.rpartition(".")
    return KIND_BY_SUFFIX.get(suffix) if dot else None
