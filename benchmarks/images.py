"""Photographs: resizing them into one LMDB, a loader on the result, and the cost of the default check.

They are 1,000 JPEGs of ImageNet, one of each class, which the cases repeat. `loader` needs the peers.

resize  both sides decode with Pillow's `draft`, filter bicubically, encode at quality 90, and keep the bytes of small
        images. Our filter is compiled for vector instructions, which pays for Snakemake's start.
loader  two workers crop to 224 pixels with Pillow, and give uint8.
"""

import io
import json
import os
import pickle
import sys
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import corpora
from harness import PEERS, Bench, Run, main, peers_python, report, run, same, workflow

SHORT_SIDE, QUALITY = 256, 90
RESIZED, LOADED, EPOCHS, CHECKED = 8000, 2000, 2, 5000
FILES = 4
TO_LMDB = {
    "tokenizer": "none",
    "columns": {"image": "image.bytes", "label": "label"},
    "formats": ["lmdb"],
    "lmdb": {"value": "pickle", "merge": True},
}
RESIZING = {"steps": [{"image": {"short_side": SHORT_SIDE, "quality": QUALITY, "format": "jpeg"}}]}
UNCHECKED_KIND = """
from shardsmith.extend import MediaKind, register


@register("unchecked")
class Unchecked(MediaKind):
    suffixes = ("unchecked",)
"""


def _photographs(bench: Bench, count: int) -> list[Path]:
    folder = corpora.repository(bench.data, "EliSchwartz/imagenet-sample-images")
    return list(islice(cycle(sorted(folder.glob("*.JPEG"))), count))


def _hub_files(bench: Bench, count: int) -> list[Path]:
    """Write Parquet as `datasets` does, with its features and row groups of 100 images."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    features = {"image": {"_type": "Image"}, "label": {"dtype": "int64", "_type": "Value"}}
    metadata = {"huggingface": json.dumps({"info": {"features": features}})}
    photographs = _photographs(bench, count)
    (bench.scratch / "hub").mkdir()
    paths = [bench.scratch / f"hub/train-{number:05}-of-{FILES:05}.parquet" for number in range(FILES)]
    for number, path in enumerate(paths):
        places = range(count * number // FILES, count * (number + 1) // FILES)
        images = [{"bytes": photographs[place].read_bytes(), "path": photographs[place].name} for place in places]
        table = pa.table({"image": images, "label": [place % 1000 for place in places]}, metadata=metadata)
        pq.write_table(table, path, row_group_size=100)
    return paths


def _sizes_and_labels(folder: Path) -> list[Any]:
    """The sides are sorted, since only we turn an image by its EXIF."""
    import lmdb
    from PIL import Image

    with lmdb.open(str(folder), readonly=True, lock=False) as database, database.begin() as reading:
        values = {int(key): value for key, value in reading.cursor() if bytes(key).isdigit()}
        records = (pickle.loads(values[number]) for number in range(len(values)))
        return [(sorted(Image.open(io.BytesIO(record["image"])).size), record["label"]) for record in records]


def resize(bench: Bench) -> None:
    files = _hub_files(bench, count := bench.scaled(RESIZED))
    source = files[0].parent

    def check(outs: dict[str, Path]) -> None:
        same("the images", _sizes_and_labels(outs["ours"] / "results/train/lmdb"), _sizes_and_labels(outs["peer"]))

    runs = bench.race(
        {
            "ours": partial(workflow, {"input": source, **TO_LMDB, **RESIZING}),
            "peer": lambda out: run([sys.executable, PEERS / "resize_to_lmdb.py", source, out, SHORT_SIDE, QUALITY]),
        },
        check,
        files,
    )
    what = f"{count:,} photographs from hub Parquet to one LMDB at {SHORT_SIDE} pixels"
    report(f"{what}, against a pool with Pillow", runs["ours"].seconds, runs["peer"].seconds, "s", at_least=1)
    # Watching takes processor time from the jobs, so it has a run of its own.
    watched = workflow({"input": files[0], **TO_LMDB, **RESIZING}, bench.scratch / "watched", watch=True)
    peak = max(runs["ours"].peak, watched.peak, *watched.watched.values())
    report("peak memory of any process", peak, None, "MB", at_most=600)


def loader(bench: Bench) -> None:
    python, source = peers_python(), _hub_files(bench, bench.scaled(LOADED))[0].parent
    databases = {name: bench.scratch / name / "results/train/lmdb" for name in ("resized", "originals")}
    workflow({"input": source, **TO_LMDB, **RESIZING}, bench.scratch / "resized")
    workflow({"input": source, **TO_LMDB}, bench.scratch / "originals")

    def load(database: Path, out: Path) -> Run:
        return run([python, PEERS / "crop_loader.py", database, EPOCHS])

    rivals = {name: partial(load, database) for name, database in databases.items()}
    runs = bench.race(rivals, inputs=[database / "data.mdb" for database in databases.values()])
    ours, theirs = (runs[name].result["images"] / runs[name].seconds for name in databases)
    report("a DataLoader with a random crop, against the same on the originals", ours, theirs, "images/s", at_least=1.8)


def check(bench: Bench) -> None:
    """The other side reads the same files under a suffix whose kind, a plugin's, examines nothing."""
    photographs = _photographs(bench, bench.scaled(CHECKED))
    (plugin := bench.scratch / "unchecked.py").write_text(UNCHECKED_KIND)
    files = []
    for number, photograph in enumerate(photographs):
        checked, unchecked = (
            bench.scratch / f"{kind}/class-{number % 10}/{number}.{kind}" for kind in ("jpg", "unchecked")
        )
        for path in checked, unchecked:
            path.parent.mkdir(parents=True, exist_ok=True)
        checked.write_bytes(photograph.read_bytes())
        os.link(checked, unchecked)
        files.append(checked)

    def store(folder: str, column: str, out: Path) -> Run:
        columns = {"image": f"{column}.bytes", "label": "label"}
        return workflow({**TO_LMDB, "input": bench.scratch / folder, "plugins": [plugin], "columns": columns}, out)

    rivals = {"ours": partial(store, "jpg", "image"), "peer": partial(store, "unchecked", "unchecked")}
    runs = bench.race(rivals, inputs=files)
    what = f"a folder of {len(files):,} JPEGs to one LMDB, against the same without the check"
    report(what, runs["ours"].seconds, runs["peer"].seconds, "s", at_least=0.91)


if __name__ == "__main__":
    main(__doc__, [resize, loader, check])
