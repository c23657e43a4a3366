"""Files that are one record each, such as images. They are never cut."""

from collections.abc import Sequence

from shardsmith.core.errors import InputError
from shardsmith.sources.base import Reading
from shardsmith.sources.kind import LEAVE_OUT, Kind, Ranges, Reader
from shardsmith.sources.streams import File


class MediaKind(Kind):
    """A record has the file's `bytes` and `path` in a column named after the kind, and its class as `label`."""

    noun = "a media file"
    """What messages call one file."""
    extra_columns: tuple[tuple[str, str], ...] = ()
    """The name and Arrow type, such as `("duration", "float64")`, of each value that `examine` returns."""
    unit = ""
    is_binary = True
    is_media = True
    may_be_compressed = False
    may_be_in_sample = True

    @property
    def reader(self) -> Reader:
        from shardsmith.sources.kinds.media.reader import MediaReader

        return MediaReader(self.name, self.noun, self.extra_columns, self.examine)

    def examine(self, content: bytes) -> Sequence[object]:
        """Returns the values of `extra_columns` for a file that is not empty. Raises `RecordError` if it is broken."""
        return ()

    def check(self, file: File, reading: Reading) -> None:
        if reading.text is not None:
            raise InputError(file.name, f"is {self.noun}, not text", f"{LEAVE_OUT}; or set `tokenizer: none`")

    def cut(self, file: File, reading: Reading) -> Ranges:
        return [(0, file.size)]
