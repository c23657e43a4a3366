"""What a file's name says about it."""

COMPRESSED = {"gz", "gzip", "zst", "zstd", "bz2", "xz"}
KIND_BY_SUFFIX = {
    **dict.fromkeys(["txt", "text", "md"], "text"),
    **dict.fromkeys(["jsonl", "ndjson", "jsonlines"], "jsonl"),
    **dict.fromkeys(["parquet", "pq"], "parquet"),
    **dict.fromkeys(["arrow", "arrows", "feather"], "arrow"),
    **dict.fromkeys(["jpg", "jpeg", "png", "gif", "bmp", "webp", "tif", "tiff", "avif", "ppm", "pgm"], "image"),
    **dict.fromkeys(["csv", "tsv"], "csv"),
    "json": "json",
}


def is_compressed(path: str) -> bool:
    _, dot, suffix = path.rpartition(".")
    return bool(dot) and suffix.lower() in COMPRESSED


def kind_by_name(path: str) -> str | None:
    """By the last suffix, or the one before that of a compression."""
    stem, dot, suffix = path.lower().rpartition(".")
    if suffix in COMPRESSED:
        _, dot, suffix = stem.rpartition(".")
    return KIND_BY_SUFFIX.get(suffix) if dot else None
