"""Mosaic's streaming library, and the trainers that are built on it."""

from shardsmith.trainers.base import Keys, Output, Trainer


def _call(output: Output) -> str | None:
    if not output.has("mds"):
        return None
    where = "remote" if "://" in output.place else "local"
    return f"streaming.StreamingDataset({where}={output.literal('train', 'mds')}, batch_size=32)"


_MDS: Keys = {"formats": ["mds"]}
_ROWS: Keys = {"sequence_length": 2048, "shuffle": True, **_MDS}
TRAINER = Trainer("Mosaic", {"text": _ROWS, "labelled text": _MDS, "images": _MDS, "ids": _MDS, "records": _MDS}, _call)
