# cython: language_level=3, boundscheck=False, wraparound=False, initializedcheck=False, auto_pickle=False
"""Copies runs of unequal length, which NumPy can only do an item at a time."""

from libc.stdint cimport int64_t, uint8_t
from libc.string cimport memcpy


def copy_runs(
    const uint8_t[::1] source,
    const int64_t[::1] starts,
    const int64_t[::1] sizes,
    uint8_t[::1] target,
    const int64_t[::1] places,
):
    """See `arrays.copy_runs`."""
    cdef Py_ssize_t run
    if not starts.shape[0] == sizes.shape[0] == places.shape[0]:
        raise ValueError("each run needs a start, a size and a place")
    with nogil:
        for run in range(starts.shape[0]):
            if sizes[run] < 0 or not 0 <= starts[run] <= source.shape[0] - sizes[run]:
                raise ValueError("a run lies outside the source")
            if not 0 <= places[run] <= target.shape[0] - sizes[run]:
                raise ValueError("a run does not fit the target")
            memcpy(&target[places[run]], &source[starts[run]], sizes[run])
