"""The usual loader of images, which unpickles the values of one LMDB."""

from shardsmith.trainers.base import Output, Trainer


def _call(output: Output) -> str | None:
    if not (output.has("lmdb") and output.manifest["formats"]["lmdb"]["merge"] and output.is_local):
        return None
    return f"lmdb.open({output.literal('train', 'lmdb')}, readonly=True, lock=False)"


_KEYS = {"formats": ["lmdb"], "lmdb": {"value": "pickle", "merge": True}}
TRAINER = Trainer("LMDB", {"images": _KEYS, "records": _KEYS}, _call)
