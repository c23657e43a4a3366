"""Turn raw corpora into training-ready shards, and read them back."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from shardsmith.core.errors import ShardsmithError

if TYPE_CHECKING:
    from shardsmith.cli.api import run
    from shardsmith.dataset.reader import Dataset, open
    from shardsmith.dataset.tokenizer import Tokenizer
    from shardsmith.dataset.writer import Writer
    from shardsmith.tokenizers.training.api import train_bpe

__version__ = "0.3.0"
__all__ = ["Dataset", "ShardsmithError", "Tokenizer", "Writer", "open", "run", "train_bpe"]

# Every job imports this package, so what needs NumPy or Arrow is imported on first use.
_MODULES = {
    "Dataset": "dataset.reader",
    "open": "dataset.reader",
    "run": "cli.api",
    "Tokenizer": "dataset.tokenizer",
    "train_bpe": "tokenizers.training.api",
    "Writer": "dataset.writer",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_MODULES})
