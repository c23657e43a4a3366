"""Put a tokenizer into an output without any shards."""

from pathlib import Path

from shardsmith.dataset import claims, journal, manifest, waiting
from shardsmith.storage.base import Storage, described
from shardsmith.storage.receipts import StoredFile

FOLDER = "tokenizer/"


def place_tokenizer(storage: Storage, originals: dict[str, Path]) -> list[str]:
    """`originals` are by their paths in a data set. Returns the paths that they now have.

    Beside a data set of another tokenizer they wait out of sight, since its shards need the one that is there.
    """
    files = [described(path, original.read_bytes()) for path, original in originals.items()]
    if _would_spoil_data_set(storage, files):
        files = [{**file, "path": f"{waiting.FOLDER}/{file['path']}"} for file in files]
        earlier = set(storage.list_folder(f"{waiting.FOLDER}/{FOLDER}"))
    else:
        ours = claims.owned(storage)
        claims.take(storage, originals, ours)
        earlier = {path for path in ours if path.startswith(FOLDER)}
    paths = [file["path"] for file in files]
    storage.remove(earlier.difference(paths))
    for file, original in zip(files, originals.values(), strict=True):
        if not storage.holds(file):
            storage.put(original, file)
    return paths


def _would_spoil_data_set(storage: Storage, files: list[StoredFile]) -> bool:
    if journal.exists(storage):
        return True
    if not storage.stamp(manifest.NAME):
        return False
    listed = manifest.tokenizer_files(manifest.read(storage))
    return {file["path"]: file["sha256"] for file in files} != listed
