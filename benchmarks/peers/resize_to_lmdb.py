"""Image Parquet to one LMDB of smaller JPEGs, by a pool of two processes. It leaves syncing to the harness.

resize_to_lmdb.py FOLDER OUT SHORT_SIDE QUALITY
"""

import io
import pickle
import sys
from collections.abc import Iterator
from functools import partial
from multiprocessing import Pool
from pathlib import Path
from typing import Any

import lmdb
import pyarrow.parquet as pq
from PIL import Image

ROWS_PER_COMMIT = 1000


def rows(folder: str) -> Iterator[dict[str, Any]]:
    for path in sorted(Path(folder).glob("*.parquet")):
        for batch in pq.ParquetFile(path).iter_batches(100):
            yield from batch.to_pylist()


def value(short_side: int, quality: int, row: dict[str, Any]) -> bytes:
    content = row["image"]["bytes"]
    image = Image.open(io.BytesIO(content))
    scale = min(1, short_side / min(image.size))
    if scale < 1 or image.mode != "RGB":
        size = round(image.width * scale), round(image.height * scale)
        image.draft("RGB", size)
        rgb = image if image.mode == "RGB" else image.convert("RGB")
        rgb.resize(size, Image.Resampling.BICUBIC).save(file := io.BytesIO(), "JPEG", quality=quality)
        content = file.getvalue()
    return pickle.dumps({"image": content, "label": row["label"]})


def main(folder: str, out: str, short_side: str, quality: str) -> None:
    with Pool(2) as pool, lmdb.open(out, map_size=1 << 40, sync=False) as database:
        count, writing = 0, database.begin(write=True)
        for made in pool.imap(partial(value, int(short_side), int(quality)), rows(folder), 32):
            writing.put(b"%d" % count, made)
            if (count := count + 1) % ROWS_PER_COMMIT == 0:
                writing.commit()
                writing = database.begin(write=True)
        writing.put(b"num_samples", b"%d" % count)
        writing.commit()


if __name__ == "__main__":
    main(*sys.argv[1:])
