"""The text by which a record is judged, and compared with others."""

import pyarrow as pa

from shardsmith.core import arrays, blocks, types
from shardsmith.core.column_names import TEXT
from shardsmith.engine.context import Context
from shardsmith.sources.spaces import are_white

_STRING = pa.large_string()


def columns(schema: pa.Schema, field: str | None) -> list[str]:
    """The texts to tokenize. Without any: the column `field` if it holds text, or else all columns that do."""
    names = blocks.named(schema, TEXT) or blocks.visible(schema)
    names = [name for name in names if _holds_text(schema.field(name).type)]
    return [field] if field in names else names


def of_records(block: pa.RecordBatch, field: str | None) -> pa.Array:
    """A string for each record, with a line end between its texts, however deep in lists and structs they lie."""
    return _joined([_flattened(block[name]) for name in columns(block.schema, field)])


def replaced(block: pa.RecordBatch, edited: pa.Array, context: Context, reason: str) -> pa.RecordBatch:
    """Return the block with a new text. A record that had no text keeps none, and one that is left blank is dropped."""
    (name,) = blocks.named(block.schema, TEXT)
    edited, had_text = _flattened(edited.cast(_STRING)), arrays.valid(block[name])
    offsets = arrays.offsets(edited)
    is_blank = had_text & are_white(arrays.content(edited).data, offsets[:-1], offsets[1:])
    context.count_dropped(block, is_blank, reason)
    if block[name].null_count:
        import pyarrow.compute as pc

        edited = pc.if_else(block[name].is_valid(), edited, None)
    return blocks.where(blocks.with_column(block, name, edited), ~is_blank)


def _holds_text(type: pa.DataType) -> bool:
    if pa.types.is_struct(type):
        return any(_holds_text(member.type) for member in type)
    return _holds_text(type.value_type) if types.is_list(type) else types.is_text(type)


def _flattened(array: pa.Array) -> pa.Array:
    if types.is_text(array.type) and not array.null_count:
        return array
    import pyarrow.compute as pc  # It would be a tenth of a short job.

    if pa.types.is_struct(array.type):
        return _joined([_flattened(member) for member in array.flatten() if _holds_text(member.type)])
    if types.is_text(array.type):
        return array.fill_null("")
    lists = arrays.of_lists(_flattened(arrays.items(array)).cast(_STRING), arrays.offsets(array))
    joined = pc.binary_join(lists, pa.scalar("\n", _STRING))
    return pc.if_else(array.is_valid(), joined, pa.scalar("", _STRING)) if array.null_count else joined


def _joined(texts: list[pa.Array]) -> pa.Array:
    if len(texts) == 1:
        return texts[0]
    import pyarrow.compute as pc

    return pc.binary_join_element_wise(*(text.cast(_STRING) for text in texts), pa.scalar("\n", _STRING))
