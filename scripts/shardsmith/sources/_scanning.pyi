from collections.abc import Collection
from typing import Any

def is_utf8(text: bytes | bytearray | memoryview) -> bool: ...
def strings(
    pieces: list[bytes | memoryview], keys: list[tuple[bytes, int]], targets: list[Any], as_json: Collection[int] = ()
) -> tuple[int, bytes] | None: ...
