"""Members of POSIX tar files, made for a whole block at once. They have no time and no owner, so that bytes repeat."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from shardsmith.core.arrays import running
from shardsmith.core.errors import ShardsmithError
from shardsmith.formats import rows
from shardsmith.formats.rows import Rows

BLOCK, MAX_NAME, MAX_SIZE = 512, 100, 8**11 - 1
END = bytes(2 * BLOCK)

_SIZE, _CHECKSUM = slice(124, 135), slice(148, 154)
_TEMPLATE = np.frombuffer(
    b"".join(
        [
            bytes(MAX_NAME),
            b"0000644\0" + b"0000000\0" * 2,  # the mode, the user and the group
            bytes(12) + b"00000000000\0",  # the size and the time
            b"\0" * 7 + b" ",  # the checksum
            b"0" + bytes(100) + b"ustar\x0000",  # a regular file
        ]
    ).ljust(BLOCK, b"\0"),
    np.uint8,
)
_TEMPLATE_SUM = int(_TEMPLATE.sum()) + 7 * ord(" ")
"""The checksum counts its own place as spaces."""


def members(names: NDArray[np.uint8], contents: list[rows.Field], sizes: NDArray[np.int64]) -> Rows:
    """A header, the `contents` and padding for each row of `names`, which are padded with zeros."""
    if sizes.max() > MAX_SIZE:
        raise ShardsmithError("webdataset cannot hold a value of 8 GiB or more. Split it, or leave it out.")
    headers, octal_sizes = np.tile(_TEMPLATE, (len(names), 1)), rows.digits(sizes, 11, 8)
    headers[:, : names.shape[1]], headers[:, _SIZE] = names, octal_sizes
    sums = _TEMPLATE_SUM + names.sum(1, np.int64) + octal_sizes.sum(1, np.int64)
    headers[:, _CHECKSUM] = rows.digits(sums, 6, 8)
    padding = running(-sizes % BLOCK)
    return rows.join([headers, *contents, Rows(np.zeros(padding[-1], np.uint8), padding)], len(names))


def read(content: memoryview) -> Iterator[tuple[str, memoryview]]:
    """The names and contents of the members that fill this stretch of a file."""
    start = 0
    while start < len(content):
        header, start = content[start : start + BLOCK].tobytes(), start + BLOCK
        size = int(header[_SIZE], 8)
        if not 0 <= size <= len(content) - start:
            raise ValueError("a member reaches beyond its record")
        yield header[:MAX_NAME].rstrip(b"\0").decode(), content[start : start + size]
        start += size + -size % BLOCK
