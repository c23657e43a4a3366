"""Pack a part's blocks into shards, which get their names and wait to be published."""

import os
import shutil
from collections.abc import Iterable, Sequence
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
        finished = enumerate(packer.finish())
        return [place(shard, format, options, storage, split, stem, identity, number) for number, shard in finished]


def pack_merged(
    blocks: Iterable[pa.RecordBatch], schema: pa.Schema, format: str, options: Options, output: Where, split: str
) -> list[Shard]:
    """All records of a split as one shard, where `formats.merges`."""
    storage = at(output)
    with closing(Packer(schema, format, options, storage.folder)) as packer:
        for block in blocks:
            packer.add(block)
        return [place_merged(shard, format, options, storage, split) for shard in packer.finish()]


def link(shard: Shard, folder: Path, format: str, storage: Storage, split: str, stem: str, identity: str) -> Shard:
    """For a finished shard whose files lie in `folder`, and stay there too. Without hard links they are copied."""
    drafts = [Draft(scratch_path(storage.folder), file["bytes"], file["sha256"]) for file in shard["files"]]
    try:
        for file, draft in zip(shard["files"], drafts, strict=True):
            try:
                os.link(folder / file["path"], draft.path)
            except OSError:
                shutil.copyfile(folder / file["path"], draft.path)
        linked = DraftShard(drafts, shard["records"], shard["tokens"])
        return place(linked, format, {}, storage, split, stem, identity, 0)
    finally:
        for draft in drafts:
            draft.path.unlink(missing_ok=True)


def place(
    shard: DraftShard,
    format: str,
    options: Options,
    storage: Storage,
    split: str,
    stem: str,
    identity: str,
    number: int,
) -> Shard:
    """The name depends on the content, so it never stands for other bytes."""
    kind = formats.load(format)
    name = f"{kind.safe_stem(stem)}-{fingerprint(identity, number, [draft.sha256 for draft in shard.drafts])[:12]}"
    files = kind.compressed_files[compression] if (compression := options.get("compression")) else kind.files
    return _hand_over(shard, [f"{split}/{file.format(name)}" for file in files], storage)


def place_merged(shard: DraftShard, format: str, options: Options, storage: Storage, split: str) -> Shard:
    if paths := formats.fixed_files(format, options, split):
        return _hand_over(shard, paths, storage)
    return place(shard, format, options, storage, split, "merged", split, 0)


def _hand_over(shard: DraftShard, paths: Sequence[str], storage: Storage) -> Shard:
    files = []
    for draft, path in zip(shard.drafts, paths, strict=False):
        files.append(StoredFile(path=path, bytes=draft.bytes, sha256=draft.sha256))
        waiting.add_shard(storage, draft.path, files[-1])
    details = {"unpacked_bytes": size} if (size := shard.drafts[0].unpacked_bytes) else {}
    return Shard(files=files, records=shard.records, tokens=shard.tokens, details=details)
