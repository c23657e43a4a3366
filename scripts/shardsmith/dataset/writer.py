"""Write data that is already in memory as a data set."""

import os
import re
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path
from types import TracebackType
from typing import Any, Self

import numpy as np
import pyarrow as pa

from shardsmith import __version__, formats
from shardsmith.core import cleanup, schemas
from shardsmith.core.counts import Counts
from shardsmith.core.errors import ShardsmithError
from shardsmith.core.lock import exclusive
from shardsmith.core.sizes import parse_size
from shardsmith.core.urls import is_s3
from shardsmith.dataset import index, journal, shards, switch, waiting
from shardsmith.dataset.accounts import PackedPart, Size
from shardsmith.dataset.blocks import to_blocks
from shardsmith.dataset.packer import Packer
from shardsmith.dataset.publish import publish, refuse_foreign
from shardsmith.storage.base import Storage
from shardsmith.storage.bucket import Bucket
from shardsmith.storage.locations import at
from shardsmith.storage.receipts import Shard

_SOURCE = "memory"


class Writer:
    """Writes one split of the data set at `path`, a folder or s3://bucket/prefix, and keeps any other splits.

    `options` are the format's: `compress` for npz, `value` for lmdb, `merge` for lmdb and megatron, `loader` for
    litdata, and `compression` for mds, litdata and jsonl.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        format: str = "mds",
        *,
        split: str = "train",
        shard_size: str | int = "128MB",
        **options: Any,
    ) -> None:
        formats.check_options(format, options)
        if not re.fullmatch(r"\w[\w-]*", split):
            raise ShardsmithError(f"{split!r} cannot name a split. Use letters, digits, _ and -.")
        self.format, self.split = format, split
        self._options, self._shard_size = options, parse_size(shard_size)
        self._merges = formats.merges(format, options)
        self._packer: Packer | None = None
        self._state = "open"
        with ExitStack() as resources:
            if is_s3(path):
                drafts = resources.enter_context(tempfile.TemporaryDirectory(prefix="shardsmith-"))
                self._storage: Storage = Bucket(str(path), Path(drafts))
            else:
                self._storage = at(at(path).folder.resolve())
            self.path = self._storage.location
            refuse_foreign(self._storage)
            self._alone = resources.enter_context(exclusive(self._storage.folder))
            switch.resume(self._storage)
            self._earlier = index.read_earlier(self._storage)
            if self._storage.is_taken(index.NAME) and not index.is_ours(self._storage):
                raise ShardsmithError(
                    f"{self._storage.name(index.NAME)}: damaged, so the data set's other splits would be lost. "
                    "Restore it, or choose another folder."
                )
            if self._earlier and self._earlier.notes["by_workflow"]:
                raise ShardsmithError(f"{self.path}: holds the output of a workflow run. Choose another folder.")
            self._resources = resources.pop_all()

    def write(self, block: Any) -> None:
        """Add an Arrow table or batch, a DataFrame or a dict of arrays. Its memory may be reused afterwards."""
        self._require_open()
        try:
            for batch in filter(len, to_blocks(block)):
                self._packer = self._packer or self._start(batch.schema)
                self._packer.add(batch)
        except BaseException:
            self.abort()
            raise

    def close(self) -> None:
        """Publish the data set."""
        if self._state == "closed":
            return
        self._require_open()
        try:
            self._publish()
        except BaseException:
            try:
                with suppress(OSError, ShardsmithError):
                    if not journal.exists(self._storage):  # Otherwise the next Writer completes the switch.
                        waiting.discard(self._storage)
            finally:
                self.abort()
            raise
        self._state = "closed"
        self._release()

    def abort(self) -> None:
        """Discard what was written. An earlier data set stays as it is."""
        if self._state == "open":
            self._state = "aborted"
            self._release()

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        if kind is None:
            self.close()
        else:
            self.abort()

    def __repr__(self) -> str:
        return f"<shardsmith.Writer {str(self.path)!r}, split={self.split!r}, format={self.format!r}: {self._state}>"

    def _require_open(self) -> None:
        if self._state != "open":
            raise ShardsmithError(f"{self.path}: this Writer was {self._state}. Start a new one.")

    def _start(self, schema: pa.Schema) -> Packer:
        size = None if self._merges else self._shard_size
        packer = Packer(schema, self.format, self._options, self._storage.folder, size, syncs=not is_s3(self.path))
        if self._earlier and self._other_splits():
            same_format = self._earlier.notes["formats"] == {self.format: self._options}
            if not same_format or not schemas.from_json(self._earlier.notes["schema"]).equals(packer.schema):
                raise ShardsmithError(
                    f"{self.path}: its other splits have the format {self._earlier.notes['formats']} and the columns "
                    f"{self._earlier.notes['schema']['columns']}. Write the same, or choose another folder."
                )
        for row in self._other_splits():
            if row["path"] in formats.fixed_files(self.format, self._options, self.split):
                raise ShardsmithError(
                    f"{self._storage.name(row['path'])}: holds the split {row['split']!r}, and would be replaced by "
                    f"{self.split!r}. Give the split another name."
                )
        return packer

    def _other_splits(self) -> list[index.Row]:
        return [row for row in self._earlier.rows if row["split"] != self.split] if self._earlier else []

    def _publish(self) -> None:
        if self._packer is None:
            raise ShardsmithError(f"{self.path}: there are no records to make a data set of. Write at least one.")
        parts = [self._part(row["split"], index.shard_of(row)) for row in self._other_splits()]
        for number, draft in enumerate(self._packer.finish()):
            if self._merges:
                shard = shards.place_merged(draft, self.format, self._options, self._storage, self.split)
            else:
                stem = f"part-{number:05d}"
                shard = shards.place(
                    draft, self.format, self._options, self._storage, self.split, stem, _SOURCE, number
                )
            parts.append(self._part(self.split, shard))
        parts.sort(key=lambda part: part.split)
        versions = {"shardsmith": __version__, "numpy": np.__version__, "pyarrow": pa.__version__}
        about = {"config": None, "versions": versions, "tokenizer": None}
        publish(self._storage, parts, self._packer.schema, {self.format: self._options}, about)

    def _part(self, split: str, shard: Shard) -> PackedPart:
        size = Size(shard["records"], shard["tokens"])
        return PackedPart(split, _SOURCE, Counts(read=size.records), size, {self.format: [shard]})

    def _release(self) -> None:
        with self._resources:
            if self._packer:
                self._packer.close()
            if self._alone and self._state == "closed":
                # This also takes the drafts of a writer that was killed.
                with suppress(OSError):
                    cleanup.remove_drafts(self._storage.folder)
