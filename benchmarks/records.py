"""Seeded input for the benchmarks of the formats: rows of tokens, short strings and JPEG images."""

from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

ROW_LENGTH = 2048
ROW_BYTES = 7 * ROW_LENGTH
STRING_BYTES = 100
FILES = 4  # 2 GB then makes files of 500 MB, as `datasets` does


def bert_rows(count: int) -> dict[str, NDArray[Any]]:
    random = np.random.default_rng(0)
    places = np.arange(ROW_LENGTH)
    fills = random.integers(ROW_LENGTH // 2, ROW_LENGTH + 1, (count, 1))
    return {
        "input_ids": random.integers(0, 30_000, (count, ROW_LENGTH), np.int32),
        "attention_mask": (places < fills).view(np.int8),
        "token_type_ids": (places > fills // 2).view(np.int8),
        "special_tokens_mask": (places >= fills - 1).view(np.int8),
    }


def write_arrow(arrays: dict[str, NDArray[Any]], folder: Path) -> None:
    """Arrow streams in batches of 1,000 rows, as `save_to_disk` writes them."""
    folder.mkdir()
    table = pa.table({name: pa.FixedSizeListArray.from_arrays(a.ravel(), a.shape[1]) for name, a in arrays.items()})
    share = -(-len(table) // FILES)
    for number, start in enumerate(range(0, len(table), share)):
        with pa.ipc.new_stream(str(folder / f"data-{number:05d}-of-{FILES:05d}.arrow"), table.schema) as stream:
            stream.write_table(table.slice(start, share), max_chunksize=1000)


def write_strings(path: Path, seed: int, count: int) -> None:
    """Uncompressed Parquet with a column `text` of random printable strings, in 100 row groups."""
    random = np.random.default_rng(seed)
    schema, step = pa.schema({"text": pa.string()}), -(-count // 100)
    with pq.ParquetWriter(path, schema, compression="none", use_dictionary=False, write_statistics=False) as writer:
        for start in range(0, count, step):
            rows = min(step, count - start)
            noise = random.bit_generator.random_raw(rows * STRING_BYTES // 8 + 1).view(np.uint8)
            offsets = np.arange(rows + 1, dtype=np.int32) * STRING_BYTES
            strings = pa.StringArray.from_buffers(rows, pa.py_buffer(offsets), pa.py_buffer((noise & 63) + 48))
            writer.write_table(pa.table([strings], schema=schema))


def write_images(folder: Path, size: int) -> int:
    """About `size` bytes of image Parquet as on the Hugging Face hub. Returns the number of images. Needs Pillow.

    A few dozen pictures of ImageNet's size recur, each time with another JPEG comment.
    """
    from PIL import Image  # type: ignore[import-not-found, unused-ignore]

    random = np.random.default_rng(0)
    pictures = []
    for width in range(100, 300, 4):
        file = BytesIO()
        noise = Image.fromarray(random.integers(0, 256, (width * 3 // 4, width, 3), np.uint8))
        noise.resize((500, 375)).save(file, "JPEG", quality=90)
        pictures.append(file.getvalue())
    per_file = max(1, size * len(pictures) // sum(map(len, pictures)) // FILES)
    folder.mkdir()
    for part in range(FILES):
        numbers = range(part * per_file, (part + 1) * per_file)
        chosen = (pictures[place] for place in random.integers(0, len(pictures), per_file))
        images = [
            {"bytes": jpeg[:20] + b"\xff\xfe\0\x0c%010d" % number + jpeg[20:], "path": f"{number}.jpg"}  # after APP0
            for number, jpeg in zip(numbers, chosen, strict=True)
        ]
        table = pa.table({"image": images, "label": random.integers(0, 1000, per_file)})
        pq.write_table(table, folder / f"train-{part:05d}-of-{FILES:05d}.parquet", row_group_size=100)
    return per_file * FILES
