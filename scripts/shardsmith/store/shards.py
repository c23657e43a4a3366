"""Pack a part's blocks into shards, and give them their names and places."""

from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

import pyarrow as pa

from shardsmith import formats
from shardsmith.files import fingerprint, sha256_of
from shardsmith.formats.base import Draft, Options
from shardsmith.store import claims, manifest
from shardsmith.store.packer import DraftShard, Packer
from shardsmith.store.receipts import Shard, StoredFile


def pack(
    blocks: Iterable[pa.RecordBatch],
    schema: pa.Schema,
    format: str,
    options: Options,
    output: Path,
    split: str,
    stem: str,
    identity: str,
) -> list[Shard]:
    """One shard; more where the format's limits demand; none if there are no records."""
    with closing(Packer(schema, format, options, output)) as packer:
        for block in blocks:
            packer.add(block)
        return [
            place(shard, format, output, split, stem, identity, number) for number, shard in enumerate(packer.finish())
        ]


def pack_merged(
    blocks: Iterable[pa.RecordBatch], schema: pa.Schema, options: Options, output: Path, split: str
) -> list[Shard]:
    """All records of a split as one LMDB database."""
    with closing(Packer(schema, "lmdb", options, output)) as packer:
        for block in blocks:
            packer.add(block)
        return [place_merged(shard, output, split) for shard in packer.finish()]


def place(shard: DraftShard, format: str, output: Path, split: str, stem: str, identity: str, number: int) -> Shard:
    """The name depends on the content, so it never stands for other bytes."""
    name = f"{stem}-{fingerprint(identity, number, [draft.sha256 for draft in shard.drafts])[:12]}"
    return _move(shard, [f"{split}/{file.format(name)}" for file in formats.load(format).files], output)


def place_merged(shard: DraftShard, output: Path, split: str) -> Shard:
    from shardsmith.formats.lmdb import MERGED_FILE

    path = f"{split}/{MERGED_FILE}"
    if (output / path).exists():
        claims.refuse_to_replace(output, path, claims.owned(output))
    return _move(shard, [path], output)


def _move(shard: DraftShard, paths: list[str], output: Path) -> Shard:
    files = []
    for draft, path in zip(shard.drafts, paths, strict=False):
        claims.claim(output, path)
        if not _holds(output / path, draft):
            manifest.withdraw(output)
            (output / path).parent.mkdir(parents=True, exist_ok=True)
            draft.path.replace(output / path)
        files.append(StoredFile(path=path, bytes=draft.bytes, sha256=draft.sha256))
    return Shard(files=files, records=shard.records, tokens=shard.tokens, details={})


def _holds(path: Path, draft: Draft) -> bool:
    return path.is_file() and path.stat().st_size == draft.bytes and sha256_of(path) == draft.sha256
