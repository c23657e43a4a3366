"""The column that a filter judges."""

import pyarrow as pa

from shardsmith.core.ragged import Ragged


def texts_of(block: pa.RecordBatch, column: str) -> Ragged:
    """A null is an empty text."""
    texts = block[column].cast(pa.large_string())
    return Ragged.from_arrow(texts.fill_null("") if texts.null_count else texts)
