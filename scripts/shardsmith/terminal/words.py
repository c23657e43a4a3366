"""Figures and users' text, as they are shown."""

import re

_CONTROL = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def printable(text: str) -> str:
    """With its control characters spelt out, so that a file's name cannot steer the terminal."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def size(amount: float) -> str:
    for unit in "B", "kB", "MB", "GB":
        if amount < 999.5:
            return f"{amount:.{int(amount < 9.95 and unit != 'B')}f} {unit}"
        amount /= 1000
    return f"{amount:,.1f} TB"


def speed(bytes_per_second: float) -> str:
    megabytes = bytes_per_second / 1e6
    return f"{megabytes:,.{2 if megabytes < 1 else 1 if megabytes < 100 else 0}f} MB/s"


def span(seconds: float) -> str:
    """A time that was measured, and so bears a decimal."""
    return f"{seconds:.1f} s" if seconds < 59 else duration(seconds)


def duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    if not minutes:
        return f"{rest} s"
    return f"{minutes} min {rest:02} s" if minutes < 60 else f"{minutes // 60} h {minutes % 60:02} min"
