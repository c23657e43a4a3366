"""What becomes of a bad record: an error with its place or, with `on_error: skip`, an entry in the tally."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from shardsmith.core.errors import InputError
from shardsmith.sources.base import LONGEST_RECORD, Reading, Rejected, Tally

_LISTED = 60
_MOST_POSTPONED = 100_000
"""A file of nothing but bad records fails here, not at its end."""


class RecordError(Exception):
    """A fault in one record, raised by code that does not know the record's place."""

    def __init__(self, problem: str, cure: str = "Correct it") -> None:
        super().__init__(problem, cure)
        self.problem, self.cure = problem, cure


class TooLongError(Exception):
    """A record goes on beyond `LONGEST_RECORD`. Its end is unknown, so it cannot be skipped."""


@dataclass
class Faults:
    """Takes the bad records of one span."""

    file: str
    reading: Reading
    tally: Tally
    unit: str
    """Empty where the whole file is one record."""
    before: Callable[[], int]
    """Counts the lines or rows before the span. Only a failure pays for that."""
    place: int = 0
    """That of the span's `File`."""
    _start: int = field(init=False)

    def __post_init__(self) -> None:
        self._start = self.tally.lines

    def counted(self) -> int:
        """The lines of this span that the tally has so far."""
        return self.tally.lines - self._start

    def next_place(self) -> int:
        """That of the first line which is not counted yet."""
        return self.place + self.counted() + 1

    @contextmanager
    def counting(self) -> Iterator[None]:
        """Gives its place to a record that is too long, for a reader that counts lines as it goes."""
        try:
            yield
        except TooLongError:
            raise self.too_long(self.counted() + 1) from None

    def too_long(self, number: int) -> InputError:
        problem = f"a line or record that starts here, or just below, is longer than {LONGEST_RECORD >> 20} MiB"
        cure = "Break it into lines or records, or close its quote"
        return InputError(self.file, problem, cure, f"{self.unit} {self.before() + number}")

    def reject(self, number: int, error: RecordError) -> None:
        """`number` counts from 1 at the start of the span."""
        if self.reading.on_error != "skip":
            cure = f"{error.cure}, or set `on_error: skip`"
            failure = self.tally.postponed or InputError(
                self.file, error.problem, cure, f"{self.unit} {self.before() + number}" if self.unit else None
            )
            if self.tally.limit is None or len(self.tally.rejected) >= _MOST_POSTPONED:
                raise failure from None
            self.tally.postponed = failure
        self.tally.read += 1
        self.tally.drop("invalid", [self.place + number])
        self.tally.rejected.append(Rejected(self.file, number, error.problem))


def undecodable(reading: Reading) -> RecordError:
    cure = "Name the file's encoding, for example `encoding: cp1252`"
    if reading.encoding:
        cure += " (a file that starts as UTF-8 is read as UTF-8 throughout)"
    return RecordError(f"not valid {reading.encoding or 'UTF-8'}", cure)


def no_such_field(path: str, present: Iterable[str], reading: Reading) -> RecordError:
    return RecordError(f"there is no field `{path}`; {listing(present)}", _name_another(reading))


def not_a_string(path: str, found: str, present: Iterable[str], reading: Reading) -> RecordError:
    return RecordError(f"the field `{path}` is {found}, not a string; {listing(present)}", _name_another(reading))


def misfit(column: str, why: str) -> RecordError:
    return RecordError(
        f"the column `{column}` does not fit the schema taken from the start of the source: {why}",
        "Make the records agree, or leave the column out of `columns:` or of the key that uses it",
    )


def as_yaml(settings: Mapping[str, Any]) -> str:
    """Config keys with their values, for a message."""
    return " and ".join(f"`{key}: {_flow(value)}`" for key, value in settings.items())


def _flow(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_flow, value))}]"
    return str(value) if re.fullmatch(r"[A-Za-z_][\w.]*", value) else "'{}'".format(value.replace("'", "''"))


def listing(fields: Iterable[str]) -> str:
    names = list(islice(fields, _LISTED + 1))
    return f"the fields present are: {', '.join(names[:_LISTED]) or 'none'}{' and more' * (len(names) > _LISTED)}"


def _name_another(reading: Reading) -> str:
    return f"Name one of them in `{reading.key if reading.text is None else 'text'}:`"
