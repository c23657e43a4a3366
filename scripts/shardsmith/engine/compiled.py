"""The error for a compiled step in an installation that has compiled nothing. Cheap to import."""

from importlib.util import find_spec

from shardsmith.core.errors import ShardsmithError


def require_compiled(module: str, step: str) -> None:
    if not find_spec(module):
        raise ShardsmithError(
            f"`{step}` is compiled code, and this Shardsmith was installed without a C compiler. "
            "Install one, such as GCC, and then install Shardsmith again."
        )
