# cython: language_level=3, boundscheck=False, wraparound=False
"""Counts ids. NumPy takes so long over it that it would be most of the report's cost."""

from libc.stdint cimport uint16_t, uint32_t

ctypedef fused id_type:
    uint16_t
    uint32_t


def add(uint32_t[::1] counts, const id_type[::1] ids):
    # Local pointers stay in registers, whereas a view's fields would be read again after every store.
    cdef uint32_t* count_of = &counts[0]
    cdef const id_type* at = &ids[0]
    cdef const id_type* end = at + ids.shape[0]
    cdef size_t size = counts.shape[0], first, second, third, fourth
    while end - at >= 4:
        first, second, third, fourth = at[0], at[1], at[2], at[3]
        if first >= size or second >= size or third >= size or fourth >= size:
            break
        count_of[first] += 1
        count_of[second] += 1
        count_of[third] += 1
        count_of[fourth] += 1
        at += 4
    while at < end:
        if at[0] >= size:
            raise IndexError(f"the id {at[0]} is beyond the vocabulary")
        count_of[at[0]] += 1
        at += 1
