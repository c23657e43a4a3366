"""Opens a feed of `plan.feeds`: a run of finished records, with its account."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from shardsmith.core import arrays, schemas
from shardsmith.core.files import canonical
from shardsmith.core.lengths import Lengths
from shardsmith.core.types import noting_ids, plain_schema, token_column
from shardsmith.pipeline.plan.jobs import Spec
from shardsmith.pipeline.steps.context import Context
from shardsmith.pipeline.steps.parts import PartReader
from shardsmith.pipeline.steps.trails import trail_of
from shardsmith.report import trails
from shardsmith.stages import samples
from shardsmith.storage.receipts import Counts, Size


class Feed:
    schema: pa.Schema
    report: dict[str, Any]
    """Is there once all blocks have been read."""

    def blocks(self) -> Iterator[pa.RecordBatch]:
        raise NotImplementedError


def open_feed(job: Context, spec: Spec) -> Feed:
    return _Sized(_open_feed(job, spec))


def _open_feed(job: Context, spec: Spec) -> Feed:
    if "shuffled" in spec:
        return _Shuffled(job, spec)
    feed: Feed = _Encoded(job, spec) if "encoded" in spec else _Records(job, spec)
    if "select" in spec:
        feed = _Selected(feed, job, spec["select"])
    feed = _Measured(feed, job, spec)
    if spec.get("rows"):
        return _Rows(feed, spec, job.load(spec["report"])["tokenizer"])
    return _Renamed(feed, spec["columns"]) if spec.get("columns") else feed


class _Sized(Feed):
    """Counts its records and tokens, which shuffled shards and a merged database cannot give by source."""

    def __init__(self, feed: Feed) -> None:
        self._feed, self.schema = feed, feed.schema

    def blocks(self) -> Iterator[pa.RecordBatch]:
        size, column = Size(records=0, tokens=0), token_column(plain_schema(self.schema))
        for block in self._feed.blocks():
            size["records"] += len(block)
            size["tokens"] += 0 if column is None else arrays.count_items(block.column(column))
            yield block
        self.report = {**self._feed.report, "size": size}


class _Records(Feed):
    def __init__(self, job: Context, spec: Spec) -> None:
        self.schema = schemas.from_json(spec["schema"])
        self._job, self._part, self._reader = job, spec["part"], PartReader(job, spec["part"], self.schema)

    def blocks(self) -> Iterator[pa.RecordBatch]:
        yield from self._reader.blocks()
        self.report = {**self._reader.report(), "trail": trail_of(self._job, self._part, self._reader)}


class _Encoded(Feed):
    def __init__(self, job: Context, spec: Spec) -> None:
        self._path, self.report = bytes(job.path(spec["encoded"])), job.load(spec["report"])
        job.cache.require_sealed(job.path(spec["encoded"]), self.report.pop("seal", None))
        with pa.OSFile(self._path) as file:
            self.schema = pa.ipc.open_file(file).schema

    def blocks(self) -> Iterator[pa.RecordBatch]:
        with pa.OSFile(self._path) as file:  # mapped, all that has been read would stay in the job's memory
            reader = pa.ipc.open_file(file)
            yield from map(reader.get_batch, range(reader.num_record_batches))


class _Selected(Feed):
    """One side of the held-out share, without the copies."""

    def __init__(self, feed: Feed, job: Context, select: Spec) -> None:
        self._feed, self._job, self._select, self.schema = feed, job, select, feed.schema

    def blocks(self) -> Iterator[pa.RecordBatch]:
        from shardsmith.corpus.selection import Selection

        job, select, copies = self._job, self._select, None
        if select["copies"]:
            listing, number = select["copies"]
            copies = list(map(job.path, job.load(listing))), number
        selection = Selection(job.path(select["traits"]), copies, select["share"], select["held_out"])
        yield from selection.apply(self._feed.blocks())
        self.report = {**self._feed.report, "counts": selection.counts(self._feed.report["counts"])}
        self.report["trail"]["kept"] = job.keep("origins", trails.encode(bits=np.packbits(selection.kept)), select)
        if select["held_out"]:  # what is of the whole part is told once
            del self.report["rejected"]
            self.report.pop("encoding", None)


class _Measured(Feed):
    """Notes the lengths of the documents or records, and some samples, for the report."""

    def __init__(self, feed: Feed, job: Context, spec: Spec) -> None:
        self._feed, self._job, self._spec, self.schema = feed, job, spec, feed.schema

    def blocks(self) -> Iterator[pa.RecordBatch]:
        job, spec, are_tokens = self._job, self._spec, "encoded" in self._spec
        lengths, each, kept = Lengths(), [np.empty(0, np.uint8)], None
        for block in self._feed.blocks():
            own = np.diff(arrays.offsets(block[0])) if are_tokens else arrays.record_sizes(block)
            lengths.add(own)
            if spec.get("rows"):
                each.append(trails.narrow(own))
            if not kept and len(block):
                kept = job.keep("samples", canonical(samples.of_block(block, are_tokens)).encode(), spec)
            yield block
        self.report = {**self._feed.report, "lengths": lengths.to_json(), "samples": kept}
        self.report["trail"]["records"] = lengths.count
        if spec.get("rows"):
            self.report["trail"]["lengths"] = job.keep("origins", trails.encode(lengths=np.concatenate(each)), spec)


class _Rows(Feed):
    def __init__(self, feed: Feed, spec: Spec, tokenizer: dict[str, Any]) -> None:
        from shardsmith.stages import rows

        added = tokenizer["added"]
        pad = next((id for id in (tokenizer["pad_id"], added["eos"], tokenizer["eos_id"]) if id is not None), 0)
        special = sorted({added["bos"], added["eos"]} - {None})
        length, packing = spec["rows"]
        self._layout = rows.Layout(length, packing, spec["columns"], pad, special)
        self._feed, self._id_type = feed, feed.schema[0].type.value_type
        self.schema = rows.schema(self._layout, self._id_type)

    def blocks(self) -> Iterator[pa.RecordBatch]:
        from shardsmith.stages import rows

        figures: Counter[str] = Counter(padding=0)
        count = 0
        for block in rows.rows(self._feed.blocks(), self._layout, self._id_type, figures):
            count += len(block)
            yield block
        self.report = self._feed.report
        self.report["trail"]["records"] = count
        self.report["counts"]["other"].update(figures)
        self.report["tokenizer"]["added"]["pad"] = self._layout.pad_id


class _Renamed(Feed):
    def __init__(self, feed: Feed, columns: dict[str, str]) -> None:
        types = {"tokens": feed.schema[0].type, "input_ids": pa.large_list(pa.int32())}
        self._feed = feed
        self.schema = noting_ids(pa.schema({name: types[kind] for name, kind in columns.items()}), columns)

    def blocks(self) -> Iterator[pa.RecordBatch]:
        for block in self._feed.blocks():
            yield pa.RecordBatch.from_arrays([block[0].cast(type) for type in self.schema.types], schema=self.schema)
        self.report = self._feed.report


class _Shuffled(Feed):
    """Its records were counted when they were shuffled."""

    def __init__(self, job: Context, spec: Spec) -> None:
        from shardsmith.corpus import runs

        self._paths, self._bucket = list(map(job.path, job.load(spec["shuffled"]))), spec["bucket"]
        self._job, self.schema = job, runs.schema_of(self._paths[0])

    def blocks(self) -> Iterator[pa.RecordBatch]:
        from shardsmith.corpus import shuffle

        feeds = [np.empty(0, np.uint8)]
        for block, origins in shuffle.gather(self._paths, *self._bucket):
            feeds.append(origins)
            yield block
        mixed = self._job.keep("origins", trails.encode(feeds=np.concatenate(feeds)), self._bucket)
        trail = {"mixed": mixed, "bucket": self._bucket, "records": sum(map(len, feeds))}
        self.report = {"counts": Counts(read=0, documents=0, dropped={}, other={}), "trail": trail}
