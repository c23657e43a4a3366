"""Finds the settings that a CSV file needs beyond the defaults."""

from typing import Any

from shardsmith.sources.base import Reading
from shardsmith.sources.kinds.csv import csv_header
from shardsmith.sources.kinds.csv.reader import sample_of
from shardsmith.sources.streams import File


def needed_settings(file: File, reading: Reading) -> dict[str, Any]:
    (sample, complete), settings = sample_of(file), dict[str, Any]()
    if (
        not reading.csv_escape
        and b'\\"' in sample
        and _stray_quotes(sample, complete, True) < _stray_quotes(sample, complete, False)
    ):
        settings["csv_escape"] = "\\"
    header = csv_header.first_row(sample, complete, bool(settings or reading.csv_escape))
    if header and not (reading.csv_columns or header.row) and csv_header.looks_like_record(header, sample):
        settings["csv_columns"] = [f"column_{number}" for number in range(1, len(header.cells) + 1)]
    return settings


def _stray_quotes(sample: bytes, complete: bool, escaped: bool) -> int:
    """The number of cells that start with a quote, but are not quoted as a whole."""
    header = csv_header.first_row(sample, complete, escaped)
    return sum(map(header.dialect.stray_quotes, header.dialect.partial_row.findall(sample))) if header else len(sample)
