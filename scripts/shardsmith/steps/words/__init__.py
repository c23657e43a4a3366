"""The words by which near-copies and test items are found."""

from importlib import import_module

from shardsmith.core.errors import ShardsmithError


def require_compiled(name: str) -> None:
    try:
        import_module(f"{__name__}._words")
    except ImportError:
        raise ShardsmithError(
            f"`{name}` is compiled code, and this Shardsmith was installed without a C compiler. "
            "Install one, such as GCC, and then install Shardsmith again."
        ) from None
