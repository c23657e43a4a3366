"""Formats counts, sizes, durations and unprintable text for people to read. Cheap to import."""

import re

_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str, keep: str = "\t\n") -> str:
    """Escape control characters, characters that reorder a line, and a file name's undecodable bytes.

    Users' text could otherwise act on a terminal or disguise itself. The characters in `keep` stay as they are.
    """
    return _UNPRINTABLE.sub(lambda match: match[0] if match[0] in keep else ascii(match[0])[1:-1], text)


def one_line(text: str) -> str:
    """Escape what `printable` escapes, and tabs and line ends too."""
    return printable(text, keep="")


def counted(count: int, noun: str) -> str:
    """Return a count with its noun, such as "1 job" or "1,200 jobs"."""
    return f"{count:,} {noun}{'s' * (count != 1)}"


def abbreviated(count: float) -> str:
    """Return a count in three digits, such as "1.25M"."""
    return _scaled(count, ["", "K", "M", "B", "T"])


def size(bytes: float) -> str:
    """Return a size in three digits, such as "1.25 MB"."""
    return _scaled(bytes, [" B", " kB", " MB", " GB", " TB", " PB"])


def _scaled(count: float, units: list[str]) -> str:
    while count >= 999.5 and len(units) > 1:
        count, units = count / 1000, units[1:]
    return f"{count:.3g}{units[0]}"


def percent(part: float, whole: float = 1) -> str:
    """Return a share in percent. A share that is not zero is never rounded to 0%."""
    if not part or not whole:
        return "0%"
    return "<0.01%" if part / whole < 1e-4 else f"{part / whole:.{1 if part / whole >= 0.01 else 2}%}"


def speed(bytes_per_second: float) -> str:
    megabytes = bytes_per_second / 1e6
    return f"{megabytes:,.{2 if megabytes < 1 else 1 if megabytes < 100 else 0}f} MB/s"


def duration(seconds: float) -> str:
    """Return a time in whole units, such as "5 s" or "2 min 05 s"."""
    minutes, rest = divmod(round(seconds), 60)
    if not minutes:
        return f"{rest} s"
    return f"{minutes} min {rest:02} s" if minutes < 60 else f"{minutes // 60:,} h {minutes % 60:02} min"


def elapsed(seconds: float) -> str:
    """Return a measured time: like `duration`, but with a decimal below a minute."""
    return f"{seconds:.1f} s" if seconds < 59 else duration(seconds)
