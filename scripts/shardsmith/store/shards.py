"""Pack a part's blocks into shards, and give them their names and places."""

from collections.abc import Iterable
from contextlib import closing

import pyarrow as pa

from shardsmith import formats
from shardsmith.files import fingerprint
from shardsmith.formats.base import Options
from shardsmith.store import claims, manifest
from shardsmith.store.packer import DraftShard, Packer
from shardsmith.store.receipts import Shard, StoredFile
from shardsmith.store.storage import Storage, Where, at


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
    blocks: Iterable[pa.RecordBatch], schema: pa.Schema, options: Options, output: Where, split: str
) -> list[Shard]:
    """All records of a split as one LMDB database."""
    storage = at(output)
    with closing(Packer(schema, "lmdb", options, storage.folder)) as packer:
        for block in blocks:
            packer.add(block)
        return [place_merged(shard, storage, split) for shard in packer.finish()]


def place(shard: DraftShard, format: str, storage: Storage, split: str, stem: str, identity: str, number: int) -> Shard:
    """The name depends on the content, so it never stands for other bytes."""
    name = f"{stem}-{fingerprint(identity, number, [draft.sha256 for draft in shard.drafts])[:12]}"
    return _move(shard, [f"{split}/{file.format(name)}" for file in formats.load(format).files], storage)


def place_merged(shard: DraftShard, storage: Storage, split: str) -> Shard:
    from shardsmith.formats.lmdb import MERGED_FILE

    path = f"{split}/{MERGED_FILE}"
    if storage.is_taken(path):
        claims.refuse_to_replace(storage, path, claims.owned(storage))
    return _move(shard, [path], storage)


def _move(shard: DraftShard, paths: list[str], storage: Storage) -> Shard:
    files = []
    for draft, path in zip(shard.drafts, paths, strict=False):
        file = StoredFile(path=path, bytes=draft.bytes, sha256=draft.sha256)
        storage.claim(path)
        if not storage.holds(file):
            manifest.withdraw(storage)
            storage.put(draft.path, file)
        files.append(file)
    return Shard(files=files, records=shard.records, tokens=shard.tokens, details={})
