"""Train a tiny language model on a data set of token ids. Needs PyTorch.

python examples/train_tiny_model.py [FOLDER] [--steps N]
"""

import argparse
from typing import Any

import torch
from torch import nn
from torch.utils.data import DataLoader

import shardsmith

CONTEXT, BATCH_SIZE, WIDTH = 32, 8, 64


class TinyModel(nn.Module):
    def __init__(self, vocabulary: int) -> None:
        super().__init__()
        self.embed = nn.Embedding(vocabulary, WIDTH)
        self.recur = nn.GRU(WIDTH, WIDTH, batch_first=True)
        self.predict = nn.Linear(WIDTH, vocabulary)

    def forward(self, ids: torch.Tensor) -> torch.Tensor:
        logits: torch.Tensor = self.predict(self.recur(self.embed(ids))[0])
        return logits


def main(folder: str, steps: int) -> None:
    data = shardsmith.open(folder)
    # This reads the whole split. For a large one, give your tokenizer's size instead.
    vocabulary = 1 + max(int(record["tokens"].max(initial=0)) for record in data)
    torch.manual_seed(0)
    model = TinyModel(vocabulary)
    optimizer = torch.optim.AdamW(model.parameters(), lr=0.01)

    # One id more than the context, so that every input has its target.
    windows: Any = data.windows(length=CONTEXT + 1, batch_size=BATCH_SIZE, seed=0, steps=steps)
    for step, batch in enumerate(DataLoader(windows, batch_size=None, num_workers=1), 1):
        loss = nn.functional.cross_entropy(model(batch[:, :-1]).flatten(0, 1), batch[:, 1:].flatten())
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        if step in (1, steps) or step % 10 == 0:
            print(f"step {step}: loss {loss.item():.3f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Train a tiny language model on a data set of token ids.")
    parser.add_argument("folder", nargs="?", default="results")
    parser.add_argument("--steps", type=int, default=100)
    main(**vars(parser.parse_args()))
