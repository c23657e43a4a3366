"""The words by which near-copies and test items are found."""

from shardsmith.engine import compiled


def require_compiled(name: str) -> None:
    compiled.require_compiled(f"{__name__}._words", name)
