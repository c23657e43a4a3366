"""Guesses the encoding of files that have no byte order mark."""

import re

_HIGH = bytes(range(128, 256))
_NOT_ASCII = re.compile(r"[^\0-\x7f\ufffd]")


def wide_encoding(start: bytes) -> str | None:
    """In UTF-16, every other byte of Latin text is NUL."""
    start = start[:4096]
    for encoding, high, low in ("utf-16-le", start[1::2], start[::2]), ("utf-16-be", start[::2], start[1::2]):
        if high.count(0) > 0.7 * len(high) and low.count(0) < 0.05 * len(low):
            return encoding
    return None


def guess(starts: list[bytes]) -> str | None:
    """None for UTF-8, also where it has some damage or only some files are not UTF-8: a guess would garble the rest."""
    if starts and (encoding := wide_encoding(starts[0])):
        return encoding
    foreign = []
    for start in starts:
        text = start.decode(errors="replace")[:-1]  # the sample may end within a character
        faults = text.count("\ufffd") - start.count("\ufffd".encode())
        if len(_NOT_ASCII.findall(text)) > max(faults, 0):
            return None
        if faults > 0:
            foreign.append(start)
    if not foreign:
        return None
    lines = b"\n".join(line for start in foreign for line in start.split(b"\n")[:-1] or [start] if not line.isascii())
    lines = lines or foreign[0]
    if len(lines.translate(None, _HIGH)) > 0.75 * len(lines) and "\ufffd" not in lines.decode("cp1252", "replace"):
        return "cp1252"  # statistics tell one Latin encoding from another badly, and this is the usual one
    from charset_normalizer import from_bytes

    best = from_bytes(lines).best()
    return best.encoding if best else None
