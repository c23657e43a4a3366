"""Sizes as people write them."""

import re

from shardsmith.core.errors import ShardsmithError

_SIZE = re.compile(r"(\d{1,18}(?:\.\d+)?)\s*(?:([kmgt])(i?))?b?", re.IGNORECASE)


def parse_size(size: str | int) -> int:
    """Bytes in "128MB" (powers of 1,000), "64 MiB" (powers of 1,024) or a plain number."""
    if match := _SIZE.fullmatch(str(size).strip()):
        number, prefix, binary = match.groups()
        power = "kmgt".index(prefix.lower()) + 1 if prefix else 0
        if count := round(float(number) * (1024 if binary else 1000) ** power):
            return int(count)
    raise ShardsmithError(f"{size!r} is not a size. Write it like 128MB or 1GiB.")
