# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
# cython: auto_pickle=False
"""The compiled byte-level BPE encoder."""

include "../kernel/memory.pxi"
include "splitter.pxi"


def word_ends(str pattern, bytes text, bint is_last=True):
    """What `Splitter.split` gives, as a buffer of uint32."""
    cdef Buffer ends = Buffer()
    cdef size_t size = len(text)
    if size >> 32:
        raise OverflowError("the text is longer than 4 GiB")
    ends.used = 4 * Splitter(pattern).split(text, size, is_last, <uint32_t*>ends.reserve(4 * size))
    return ends
