"""The libraries that only an extra installs. Cheap to import."""

from importlib.util import find_spec

from shardsmith.core.errors import ShardsmithError


def require_extra(extra: str, user: str, *modules: str) -> None:
    """Raise unless the modules are installed. `user` is what needs them, and starts the message."""
    if not all(map(find_spec, modules)):
        cure = f"Install it with `pip install '.[{extra}]'` in Shardsmith's folder"
        raise ShardsmithError(f"{user} needs the extra `{extra}`. {cure}.")
