"""Guesses, for `init`, the encoding of files that cannot be read as UTF-8."""

import re

_NOT_ASCII = re.compile(r"[^\0-\x7f]")


def guess(sample: bytes) -> str | None:
    """Return the likely encoding of some text, or None if it is ASCII, UTF-8 or no text."""
    import chardet

    # ASCII must not be reported as its superset, which would garble UTF-8 further on.
    result = chardet.detect(sample, prefer_superset=not sample.isascii(), compat_names=False, no_match_encoding=None)
    return None if result["encoding"] in ("ascii", "utf-8") else result["encoding"]


def undecodable_lines(starts: list[bytes]) -> bytes:
    """Return the lines that UTF-8 does not fit, or nothing if they are just a few bad records in text that it fits."""
    lines = [line for start in starts for line in start.splitlines() if not line.isascii()]
    decoded = [line.decode(errors="ignore").encode() for line in lines]
    invalid_bytes = sum(map(len, lines)) - sum(map(len, decoded))
    if invalid_bytes <= len(_NOT_ASCII.findall(b"".join(decoded).decode())):
        return b""
    return b"\n".join(line for line, valid in zip(lines, decoded, strict=True) if line != valid)
