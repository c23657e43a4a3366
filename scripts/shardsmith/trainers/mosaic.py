"""Mosaic's streaming library, and the trainers that are built on it."""

from shardsmith.trainers.base import Keys, Output, Trainer


def _call(output: Output) -> str | None:
    if not output.has("mds"):
        return None
    where = f"local={output.literal('train', 'mds')}"
    if not output.is_local or output.manifest["formats"]["mds"].get("compression"):
        # Mosaic unpacks shards in `local`, deletes the packed ones there, and trusts an index that it finds there.
        where = f'remote={output.literal("train", "mds")}, local="/tmp/mds-{output.manifest["index"]["sha256"][:12]}"'
    return f"streaming.StreamingDataset({where}, batch_size=32)"


_MDS: Keys = {"formats": ["mds"]}
_ROWS: Keys = {"sequence_length": 2048, "shuffle": True, **_MDS}
TRAINER = Trainer("Mosaic", {"text": _ROWS, "labelled text": _MDS, "images": _MDS, "ids": _MDS, "records": _MDS}, _call)
