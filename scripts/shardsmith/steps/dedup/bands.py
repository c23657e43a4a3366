"""How a threshold of similarity is turned into bands of a signature. Cheap to import."""

from math import ceil

HASHES = 128
"""The number of hashes in a signature, as in _minhash.pyx."""
_ROWS = 16, 12, 10, 8, 6, 5, 4
_RECALL = 0.9


def rows_for(threshold: float) -> int:
    """Return the most hashes in a band with which nine in ten pairs at the threshold still share a band."""
    return next((rows for rows in _ROWS if 1 - (1 - threshold**rows) ** (HASHES // rows) >= _RECALL), _ROWS[-1])


def agreement_for(threshold: float) -> int:
    """Return in how many hashes two signatures must agree."""
    return ceil(threshold * HASHES)
