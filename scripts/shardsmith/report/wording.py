from shardsmith.core.wording import counted, one_line as inert, percent as share  # noqa: I001

__all__ = ["counted", "inert", "share"]
