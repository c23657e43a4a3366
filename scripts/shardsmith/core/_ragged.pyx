# cython: language_level=3, boundscheck=False, wraparound=False, initializedcheck=False, auto_pickle=False
"""Copies rows of unequal length, which NumPy can only do an item at a time."""

from libc.stdint cimport int64_t, uint8_t
from libc.string cimport memcpy


def spread_rows(const uint8_t[::1] source, const int64_t[::1] offsets, uint8_t[::1] target, const int64_t[::1] starts):
    """Copy each `source[offsets[i]:offsets[i + 1]]` to `target[starts[i]:]`."""
    cdef Py_ssize_t row
    if offsets.shape[0] != starts.shape[0] + 1:
        raise ValueError("the offsets need an item per row, and one more")
    for row in range(starts.shape[0]):
        if not 0 <= offsets[row] <= offsets[row + 1] <= source.shape[0]:
            raise ValueError("the offsets point outside the source")
        if not 0 <= starts[row] <= target.shape[0] - (offsets[row + 1] - offsets[row]):
            raise ValueError("a row does not fit the target")
        memcpy(&target[starts[row]], &source[offsets[row]], offsets[row + 1] - offsets[row])
