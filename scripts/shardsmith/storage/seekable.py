"""What remote files that are read by range have in common. Cheap to import."""

import io


class Seekable(io.RawIOBase):
    """Keeps the position. A subclass reads from there, and moves it on."""

    def __init__(self, size: int) -> None:
        self._size, self._position = size, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = max(0, offset + (0, self._position, self._size)[whence])
        return self._position
