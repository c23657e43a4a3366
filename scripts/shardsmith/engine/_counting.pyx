# cython: language_level=3, boundscheck=False, wraparound=False
"""Counts ids. NumPy takes so long over it that it would be most of the report's cost."""

from libc.stdint cimport int64_t, uint16_t, uint32_t

ctypedef fused id_type:
    uint16_t
    uint32_t


def add(int64_t[::1] counts, const id_type[::1] ids):
    cdef Py_ssize_t index
    for index in range(ids.shape[0]):
        if ids[index] >= counts.shape[0]:
            raise IndexError(f"the id {ids[index]} is beyond the vocabulary")
        counts[ids[index]] += 1
