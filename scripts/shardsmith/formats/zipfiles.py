"""ZIP archives with the same bytes each time, whose stored members are aligned so that they can be mapped.

Sizes always go in the 64-bit fields, so a 5 GB archive takes the same path through this code as a small one.
"""

import struct
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from shardsmith.formats.disk import Data
from shardsmith.formats.mapped import MappedFile

_ALIGNMENT = 64
_LOCAL_HEADER_SIZE = 30
_ZIP64_VERSION, _ZIP64_FIELD, _PADDING_FIELD, _SEE_ZIP64 = 45, 0x0001, 0xD935, 0xFFFFFFFF
_UTF8_NAMES, _FIRST_OF_1980 = 0x800, 0x21


class Member(NamedTuple):
    name: str
    crc: int
    size: int
    deflated_size: int | None
    """None if it is stored as it is."""
    chunks: Iterable[Data]


def archive(members: Iterable[Member]) -> Iterator[Data]:
    directory, position = [], 0
    for member in members:
        name = member.name.encode()
        deflated = member.deflated_size is not None
        stored_size = member.size if member.deflated_size is None else member.deflated_size
        method = zipfile.ZIP_DEFLATED if deflated else zipfile.ZIP_STORED
        common = struct.pack("<5HI", _ZIP64_VERSION, _UTF8_NAMES, method, 0, _FIRST_OF_1980, member.crc)
        common += struct.pack("<IIH", _SEE_ZIP64, _SEE_ZIP64, len(name))

        extra = struct.pack("<HHQQ", _ZIP64_FIELD, 16, member.size, stored_size)
        padding = -(position + _LOCAL_HEADER_SIZE + len(name) + len(extra) + 6) % _ALIGNMENT
        extra += struct.pack("<3H", _PADDING_FIELD, 2 + padding, _ALIGNMENT) + bytes(padding)
        header = b"PK\3\4" + common + struct.pack("<H", len(extra)) + name + extra
        yield header
        yield from member.chunks

        extra = struct.pack("<HHQQQ", _ZIP64_FIELD, 24, member.size, stored_size, position)
        ending = struct.pack("<4HII", len(extra), 0, 0, 0, 0, _SEE_ZIP64)
        directory.append(b"PK\1\2" + struct.pack("<H", _ZIP64_VERSION) + common + ending + name + extra)
        position += len(header) + stored_size

    count, size = len(directory), sum(map(len, directory))
    yield from directory
    yield b"PK\6\6" + struct.pack("<QHHII4Q", 44, _ZIP64_VERSION, _ZIP64_VERSION, 0, 0, count, count, size, position)
    yield b"PK\6\7" + struct.pack("<IQI", 0, position + size, 1)
    yield b"PK\5\6" + struct.pack("<4HIIH", 0, 0, min(count, 0xFFFF), min(count, 0xFFFF), size, _SEE_ZIP64, 0)


def read_members(source: MappedFile) -> dict[str, memoryview]:
    """Stored members are mapped; deflated ones are read into memory."""
    mapped, members = source.view, {}
    try:
        with zipfile.ZipFile(source.path) as file:
            for entry in file.infolist():
                if entry.compress_type == zipfile.ZIP_STORED:
                    header_end = entry.header_offset + _LOCAL_HEADER_SIZE
                    start = header_end + sum(struct.unpack_from("<HH", mapped, header_end - 4))
                    members[entry.filename] = mapped[start : start + entry.file_size]
                else:
                    members[entry.filename] = memoryview(file.read(entry))
    except (zipfile.BadZipFile, zlib.error) as error:
        raise ValueError(str(error)) from error
    return members
