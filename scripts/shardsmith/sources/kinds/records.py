"""The simplest way to add a kind of input: a method that yields a file's records as dicts."""

import io
import traceback
from collections.abc import Iterable, Iterator
from typing import IO, Any

from shardsmith.core.errors import InputError, ShardsmithError
from shardsmith.sources import streams
from shardsmith.sources.base import Reading
from shardsmith.sources.faults import RecordError
from shardsmith.sources.kinds.json import ConvertedToJson
from shardsmith.sources.streams import File


class RecordKind(ConvertedToJson):
    """A kind whose records come from `records`. They are read as JSON Lines, and a large file is cut in that form."""

    def records(self, file: IO[Any]) -> Iterable[dict[str, Any] | RecordError]:
        """Yield each record as a dict of what JSON can hold, or a `RecordError` in place of a bad one.

        The file is decompressed and cannot be sought. It gives text with LF for any line end, or bytes if `is_binary`.
        """
        raise NotImplementedError(f"{type(self).__name__} has no method `records`")

    def plain_text(self, file: File, reading: Reading) -> Iterator[bytes]:
        from shardsmith.sources.kinds.json import jsonl

        return jsonl.in_chunks(self._lines(file))

    def _lines(self, file: File) -> Iterator[bytes]:
        from shardsmith.sources.kinds.json import json_values, jsonl

        count = 0
        try:
            for record in self.records(self._opened(file)):
                if not isinstance(record, dict | RecordError):
                    raise TypeError(f"`records` must yield a dict or a RecordError, not {type(record).__name__}")
                yield jsonl.as_line(record) if isinstance(record, dict) else json_values.rejection_line(record)
                count += 1
        except RecordError as error:
            raise InputError(file.name, error.problem, error.cure, f"record {count + 1}") from None
        except (ShardsmithError, MemoryError):
            raise
        except Exception as error:
            frames = error.__traceback__ and error.__traceback__.tb_next
            shown = "".join(traceback.format_exception(type(error), error, frames)).rstrip()
            raise ShardsmithError(
                f"In your code:\n{shown}\nThe kind `{self.name}` failed on {file.name}, record {count + 1}. "
                "Correct it, or let it yield a RecordError for a bad record."
            ) from None

    def _opened(self, file: File) -> IO[Any]:
        if self.is_binary:
            return io.BufferedReader(streams.AsFile(streams.decompressed(file)))
        content = io.BufferedReader(streams.AsFile(streams.chunks(file)))
        return io.TextIOWrapper(content, "utf-8", "surrogateescape")  # The record that holds such a byte is rejected.
