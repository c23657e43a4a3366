"""How a threshold of similarity is turned into bands of a signature. Cheap to import."""

from math import ceil

HASHES = 128
"""In a signature, as in _minhash.pyx."""
_ROWS = 16, 12, 10, 8, 6, 5, 4
_RECALL = 0.9


def rows_for(threshold: float) -> int:
    """The longest band with which nine in ten pairs at the threshold share one. Shorter ones give more candidates."""
    return next((rows for rows in _ROWS if 1 - (1 - threshold**rows) ** (HASHES // rows) >= _RECALL), _ROWS[-1])


def agreement_for(threshold: float) -> int:
    """In how many hashes two signatures must agree."""
    return ceil(threshold * HASHES)
