"""Reads a part of the input as blocks with origins, and accounts for it."""

import json
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pyarrow as pa

from shardsmith import sources
from shardsmith.core import arrays, schemas, serial
from shardsmith.core.blocks import ORIGIN_TYPE
from shardsmith.core.column_names import FIRST, LAST, ORIGIN, TEXT, TOKENS
from shardsmith.core.counts import Counts
from shardsmith.core.errors import InputError
from shardsmith.engine.context import Context
from shardsmith.engine.metrics import PartInfo
from shardsmith.engine.specs import PartSpec
from shardsmith.sources import joined
from shardsmith.sources.base import Reading, Stamp, pinned
from shardsmith.sources.origins import Origins, gathered
from shardsmith.sources.streams.stores import require_unchanged
from shardsmith.sources.streams.streamed import Streamed

DOCUMENTS = pa.schema({TEXT + TOKENS: pa.large_string(), FIRST: pa.bool_(), LAST: pa.bool_()})


def schema_of(part: PartSpec) -> pa.Schema:
    return with_origin(schemas.decode(part.schema) if part.schema else DOCUMENTS)


def with_origin(schema: pa.Schema) -> pa.Schema:
    return schema.append(pa.field(ORIGIN, ORIGIN_TYPE))


def numbered(block: pa.RecordBatch, first: int, schema: pa.Schema) -> pa.RecordBatch:
    origins = arrays.of_numbers(np.arange(first, first + len(block), dtype=np.uint32))
    return pa.RecordBatch.from_arrays([*block.columns, origins], schema=schema)


def read(part: PartSpec, context: Context) -> Iterator[pa.RecordBatch]:
    files = json.loads((context.cache / part.files).read_bytes()) if isinstance(part.files, str) else part.files
    tally, schema, count = sources.Tally(limit=part.limit), schema_of(part), 0
    context.metrics.part = info = PartInfo(serial.fingerprint(part), continues=bool(part.span and part.span[0]))
    context.locate = lambda origin: _locate(gathered(tally), origin, info)
    context.files_read = tally.files
    wanted = schemas.decode(part.schema) if part.schema else None
    spans, sidecars = _spans(part, files, context), []
    if part.joined:
        shares = joined.from_listing(json.loads((context.cache / part.joined).read_bytes()))
        spans = (span._replace(joined=share) for span, share in zip(spans, shares, strict=True))
        sidecars = [share.sidecars for share in shares]
    try:
        for block in sources.read(spans, part.reading, tally, wanted):
            if count + len(block) > np.iinfo(np.uint32).max:
                raise InputError(tally.files[-1], "has over 4 billion records in one part", "Lower `shard_size`")
            yield numbered(block, count, schema)
            count += len(block)
    except (InputError, OSError):
        require_unchanged([] if part.unpacked else files[: len(tally.files) + 1])
        raise
    require_unchanged([] if part.unpacked else files[: len(tally.files)])
    require_unchanged(stamp for own in sidecars[: len(tally.files)] for stamp in own)

    context.metrics.counts.add(Counts(tally.read, +tally.dropped))
    for reason, places in tally.drops:
        context.drops.add_places(reason, np.asarray(places, np.int64))
    context.metrics.counts.other.update(tally.other)
    if tally.repaired:
        context.metrics.counts.other["repaired"] += tally.repaired
    info.lines, info.origins_file = tally.lines, context.save("lines", gathered(tally).to_bytes())
    if tally.rejected:
        info.rejected_file = context.save("rejected", json.dumps(tally.rejected).encode())


def saved_locator(context: Context) -> Callable[[int], tuple[str, str | None]]:
    """For the blocks of a part that an earlier task has read."""
    info = context.metrics.part
    if not (info and (file := info.origins_file)):
        return context.locate
    return lambda origin: _locate(Origins.from_bytes((context.cache / file).read_bytes()), origin, info)


def _locate(origins: Origins, origin: int, info: PartInfo) -> tuple[str, str | None]:
    (file,), (line,) = origins.locate(np.array([origin]))
    place = f"{origins.units[file]} {line}{' of one of its later parts' * info.continues}"
    return origins.files[file], place if origins.units[file] else None


def _spans(part: PartSpec, files: list[Stamp], context: Context) -> Iterator[sources.Span]:
    if part.unpacked and part.copied_archive:
        from shardsmith.sources.streams import contents

        path, size, version = part.copied_archive
        contents.use_copy((path, size, version), str(context.cache / part.unpacked))
    if not part.span:
        yield from (sources.Span(pinned(file)) for file in files)
    elif part.unpacked and not part.copied_archive:
        yield sources.Span(str(context.cache / part.unpacked), *part.span, pinned(files[0]))
    elif part.streamed_size is not None:
        yield sources.Span(_streamed(files[0], part.streamed_size, part.reading, context), *part.span, pinned(files[0]))
    else:
        yield sources.Span(pinned(files[0]), *part.span)


def _streamed(file: Stamp, size: int, reading: Reading, context: Context) -> Streamed:
    """The job keeps the latest archive open, since its next task is likely to go on where this one ends."""
    key = serial.fingerprint(file, reading)
    if context.shared.get("archive", [None])[0] != key:
        text = partial(sources.plain_text, pinned(file), reading)
        context.shared["archive"] = key, Streamed(file[0], size, text, reading.shard_size)
    streamed: Streamed = context.shared["archive"][1]
    return streamed
