from shardsmith.core.wording import duration, elapsed as span, printable, size, speed  # noqa: I001

__all__ = ["duration", "printable", "size", "span", "speed"]
