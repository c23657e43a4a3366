"""The error for a compiled step in an installation that has compiled nothing. Cheap to import."""

from importlib import import_module

from shardsmith.core.errors import ShardsmithError


def require_compiled(module: str, step: str) -> None:
    try:
        import_module(module)
    except ImportError:
        raise ShardsmithError(
            f"`{step}` is compiled code, and this Shardsmith was installed without a C compiler. "
            "Install one, such as GCC, and then install Shardsmith again."
        ) from None
