# cython: language_level=3, boundscheck=False, wraparound=False
"""Counts ids. NumPy takes so long over it that it would be most of the report's cost."""

from libc.stdint cimport int64_t, uint16_t, uint32_t

ctypedef fused id_type:
    uint16_t
    uint32_t


def add(int64_t[::1] counts, const id_type[::1] ids):
    # Local pointers stay in registers, whereas a view's fields would be read again after every store.
    cdef int64_t* count_of = &counts[0]
    cdef const id_type* first = &ids[0]
    cdef size_t id, index, size = counts.shape[0], length = ids.shape[0]
    for index in range(length):
        id = first[index]
        if id >= size:
            raise IndexError(f"the id {id} is beyond the vocabulary")
        count_of[id] += 1
