"""Guesses, for `init`, the encoding of files that have no byte order mark."""

import re

_NOT_ASCII = re.compile(r"[^\0-\x7f\ufffd]")


def utf16_encoding(start: bytes) -> str | None:
    """Return the UTF-16 byte order if every other byte is NUL, as in Latin text. Such bytes are also valid UTF-8."""
    start = start[:4096]
    for encoding, high, low in ("utf-16-le", start[1::2], start[::2]), ("utf-16-be", start[::2], start[1::2]):
        if high.count(0) > 0.7 * len(high) and low.count(0) < 0.05 * len(low):
            return encoding
    return None


def guess(starts: list[bytes]) -> str | None:
    """Return the likely encoding of the files that start with `starts`, or None for UTF-8.

    Two rules come before `charset_normalizer`. On samples of gettext catalogues, it alone garbled 3 of 5 UTF-8 texts
    with one stray byte, and 16 of 60 texts in cp1252.
    """
    from charset_normalizer import from_bytes

    if starts and (encoding := utf16_encoding(starts[0])):
        return encoding
    foreign = []
    for start in starts:
        text = start.decode(errors="replace")[:-1]  # the sample may end within a character
        invalid = max(0, text.count("\ufffd") - start.count("\ufffd".encode()))
        if len(_NOT_ASCII.findall(text)) > invalid:  # mostly UTF-8, which another encoding would garble
            return None
        if invalid:
            foreign.append(start)
    if not foreign:
        return None
    lines = (line for start in foreign for line in start.split(b"\n")[:-1] or [start] if not line.isascii())
    sample = b"\n".join(lines) or foreign[0]
    is_latin = len(sample.decode("ascii", "ignore")) > 0.75 * len(sample)
    if is_latin and "\ufffd" not in sample.decode("cp1252", "replace"):
        return "cp1252"
    return best.encoding if (best := from_bytes(sample).best()) else None
