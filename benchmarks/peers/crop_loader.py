"""Times a DataLoader with two workers and the usual random crop of ImageNet training, on an LMDB of pickled records.

crop_loader.py LMDB EPOCHS
"""

import io
import json
import math
import pickle
import random
import sys
import time
from functools import cache
from typing import Any

import lmdb
import numpy as np
from PIL import Image

SIDE = 224


@cache
def database(path: str) -> Any:
    return lmdb.open(path, readonly=True, lock=False).begin()


def crop_box(width: int, height: int) -> tuple[int, int, int, int]:
    """Return 8% to all of the area, with sides of 3:4 to 4:3."""
    for _ in range(10):
        area, ratio = width * height * random.uniform(0.08, 1), (4 / 3) ** random.uniform(-1, 1)
        across, down = round(math.sqrt(area * ratio)), round(math.sqrt(area / ratio))
        if 0 < across <= width and 0 < down <= height:
            left, top = random.randint(0, width - across), random.randint(0, height - down)
            return left, top, left + across, top + down
    return 0, 0, width, height


class Crops:
    def __init__(self, path: str) -> None:
        self.path = path

    def __len__(self) -> int:
        return int(database(self.path).get(b"num_samples"))

    def __getitem__(self, number: int) -> tuple[Any, int]:
        record = pickle.loads(database(self.path).get(b"%d" % number))
        image = Image.open(io.BytesIO(record["image"])).convert("RGB")
        crop = image.crop(crop_box(*image.size)).resize((SIDE, SIDE), Image.Resampling.BILINEAR)
        return np.array(crop), record["label"]


def main(path: str, epochs: str) -> None:
    import torch  # type: ignore[import-not-found, unused-ignore]

    torch.manual_seed(0)
    crops: Any = Crops(path)
    loader = torch.utils.data.DataLoader(crops, 64, shuffle=True, num_workers=2, persistent_workers=True)
    start = time.perf_counter()
    count = sum(len(labels) for _ in range(int(epochs)) for _, labels in loader)
    print(json.dumps({"seconds": time.perf_counter() - start, "images": count}))


if __name__ == "__main__":
    main(*sys.argv[1:])
