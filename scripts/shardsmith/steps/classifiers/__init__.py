"""The fastText classifiers that the step `score` and the filter `language` apply."""

from importlib import import_module

from shardsmith.core.errors import ShardsmithError
from shardsmith.engine.rules import of_files

PREPARE = of_files("prepare_classifier", 1, {"main": ""}, None)


def require_compiled(name: str) -> None:
    try:
        import_module(f"{__name__}._fasttext")
    except ImportError:
        raise ShardsmithError(
            f"`{name}` is compiled code, and this Shardsmith was installed without a C compiler. "
            "Install one, such as GCC, and then install Shardsmith again."
        ) from None
