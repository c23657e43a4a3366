"""Reads the images in `results` with a DataLoader, whose workers decode them."""

import io

import numpy as np
import torch
from PIL import Image
from torch.utils.data import DataLoader

import shardsmith

SIZE = 64, 64


def collate(records: list[dict]) -> tuple[torch.Tensor, torch.Tensor]:
    images = [Image.open(io.BytesIO(record["image"])).convert("RGB").resize(SIZE) for record in records]
    return torch.from_numpy(np.stack(images)).permute(0, 3, 1, 2), torch.tensor([record["label"] for record in records])


if __name__ == "__main__":
    data = shardsmith.open("results", split="train")
    (classes,) = data.manifest["classes"].values()
    counts, brightness = torch.zeros(2, len(classes))
    for images, labels in DataLoader(data, batch_size=32, shuffle=True, num_workers=2, collate_fn=collate):
        counts += torch.bincount(labels, minlength=len(classes))
        brightness.index_add_(0, labels, images.float().mean((1, 2, 3)))
    for name, count, total in zip(classes, counts, brightness, strict=True):
        print(f"{name}: {count:.0f} images, mean brightness {total / count:.0f}")
