"""The columns of the data set, as far as they are known before any job, and whether the formats can hold them."""

from typing import Any

from shardsmith import formats, sources
from shardsmith.core.errors import ShardsmithError
from shardsmith.pipeline.config import Config
from shardsmith.pipeline.plan.inputs import FileSet


def checked_schema(config: Config, sets: list[FileSet]) -> dict[str, Any] | None:
    """The schema of records that are kept as they are. None with a tokenizer, which decides the type of the ids."""
    if config.tokenizes and len(config.columns or ()) < 2:
        return None  # every format holds one column of ids, and Arrow need not be imported
    import pyarrow as pa

    from shardsmith.core import schemas
    from shardsmith.stages import rows

    if config.tokenizes:
        schema = rows.schema(
            rows.Layout(config.sequence_length or 1, config.packing, config.columns, 0, []), pa.uint16()
        )
    else:
        schema = _first_schema(sets)
    for name in config.formats:
        formats.check(name, schema, config.options_of(name))
    return None if config.tokenizes else schemas.to_json(schema)


def _first_schema(sets: list[FileSet]) -> Any:
    """That of the first file with records, in the train split if there is one: test splits often lack labels."""
    for files in sorted(sets, key=lambda files: files.split != "train"):
        for file in files.files:
            if file.size and (schema := sources.schema(file.path, files.reading)).names:
                return schema
    raise ShardsmithError("There are no records to make a data set of: the input's files are empty. Check `input`.")
