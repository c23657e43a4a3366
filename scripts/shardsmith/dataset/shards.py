"""Pack a part's blocks into shards, which get their names and wait to be published."""

import os
import shutil
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

import pyarrow as pa

from shardsmith import formats
from shardsmith.core.files import fingerprint, scratch_path
from shardsmith.dataset import waiting
from shardsmith.dataset.packer import DraftShard, Packer
from shardsmith.formats.base import Draft, Options
from shardsmith.storage.base import Storage
from shardsmith.storage.locations import Where, at
from shardsmith.storage.receipts import Shard, StoredFile


def pack(
    blocks: Iterable[pa.RecordBatch],
    schema: pa.Schema,
    format: str,
    options: Options,
    output: Where,
    split: str,
    stem: str,
    identity: str,
) -> list[Shard]:
    """One shard; more where the format's limits demand; none if there are no records."""
    storage = at(output)
    with closing(Packer(schema, format, options, storage.folder)) as packer:
        for block in blocks:
            packer.add(block)
        return [
            place(shard, format, storage, split, stem, identity, number) for number, shard in enumerate(packer.finish())
        ]


def pack_merged(
    blocks: Iterable[pa.RecordBatch], schema: pa.Schema, format: str, options: Options, output: Where, split: str
) -> list[Shard]:
    """All records of a split as one shard, for options that `formats.merged_files` has files for."""
    storage = at(output)
    with closing(Packer(schema, format, options, storage.folder)) as packer:
        for block in blocks:
            packer.add(block)
        return [place_merged(shard, format, storage, split) for shard in packer.finish()]


def link(shard: Shard, folder: Path, format: str, storage: Storage, split: str, stem: str, identity: str) -> Shard:
    """For a finished shard whose files lie in `folder`, and stay there too. Without hard links they are copied."""
    drafts = [Draft(scratch_path(storage.folder), file["bytes"], file["sha256"]) for file in shard["files"]]
    try:
        for file, draft in zip(shard["files"], drafts, strict=True):
            try:
                os.link(folder / file["path"], draft.path)
            except OSError:
                shutil.copyfile(folder / file["path"], draft.path)
        return place(DraftShard(drafts, shard["records"], shard["tokens"]), format, storage, split, stem, identity, 0)
    finally:
        for draft in drafts:
            draft.path.unlink(missing_ok=True)


def place(shard: DraftShard, format: str, storage: Storage, split: str, stem: str, identity: str, number: int) -> Shard:
    """The name depends on the content, so it never stands for other bytes."""
    kind = formats.load(format)
    name = f"{kind.safe_stem(stem)}-{fingerprint(identity, number, [draft.sha256 for draft in shard.drafts])[:12]}"
    return _hand_over(shard, [f"{split}/{file.format(name)}" for file in kind.files], storage)


def place_merged(shard: DraftShard, format: str, storage: Storage, split: str) -> Shard:
    return _hand_over(shard, [f"{split}/{file}" for file in formats.load(format).merged_files], storage)


def _hand_over(shard: DraftShard, paths: list[str], storage: Storage) -> Shard:
    files = []
    for draft, path in zip(shard.drafts, paths, strict=False):
        files.append(StoredFile(path=path, bytes=draft.bytes, sha256=draft.sha256))
        waiting.add_shard(storage, draft.path, files[-1])
    return Shard(files=files, records=shard.records, tokens=shard.tokens, details={})
