# cython: language_level=3, boundscheck=False, wraparound=False, auto_pickle=False
"""Estimates how deeply a page is nested, in a small share of the time that parsing takes."""

cdef extern from "nesting.h":
    size_t most_open_tags(const unsigned char *page, size_t size, size_t first, size_t *places, size_t *count)


def open_tags(bytes page, size_t first):
    cdef size_t places[64]
    cdef size_t count = 0
    most = most_open_tags(page, len(page), first, places, &count)
    return most, [places[number] for number in range(count)]
