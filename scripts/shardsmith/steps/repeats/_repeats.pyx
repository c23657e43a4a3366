# cython: language_level=3, boundscheck=False, wraparound=False, initializedcheck=False, auto_pickle=False
"""Hashes lines and anchors, and compares the text around anchors. The loops are in repeats.h."""

from libc.stdint cimport int64_t, uint8_t, uint64_t

import numpy as np


cdef extern from "repeats.h":
    const int CHUNK
    uint64_t hash_bytes(const uint8_t *, int64_t)
    void strip(const uint8_t *, int64_t *, int64_t *)
    int64_t find_lines(const uint8_t *, const int64_t *, int64_t, int64_t *)
    int64_t find_anchors(
        const uint8_t *, const int64_t *, int64_t, int64_t, int64_t, uint64_t *, int64_t, uint64_t *, int64_t
    )
    int64_t shared_after(int, int64_t, int, int64_t, int64_t *)
    int64_t shared_before(int, int64_t, int, int64_t, int64_t)

cdef enum:
    _PLACE_BITS = 40
    _RECENT = 61

PLACE_BITS = _PLACE_BITS
"""An address has a place in a part's file of texts in so many low bits, and the part's number above them."""


def lines(const uint8_t[::1] text, const int64_t[::1] offsets):
    """Return five numbers for each line that is not blank."""
    cdef int64_t rows = offsets.shape[0] - 1
    result = np.empty(5 * find_lines(&text[0], &offsets[0], rows, NULL), np.int64)
    cdef int64_t[::1] found = result
    find_lines(&text[0], &offsets[0], rows, &found[0])
    return result


def stripped_keys(const uint8_t[::1] text, int64_t[::1] starts, int64_t[::1] stops):
    """Strip the spans of white space in place, and return the hash of each."""
    result = np.empty(starts.shape[0], np.uint64)
    cdef uint64_t[::1] keys = result
    cdef Py_ssize_t at
    for at in range(starts.shape[0]):
        strip(&text[0], &starts[at], &stops[at])
        keys[at] = hash_bytes(&text[starts[at]], stops[at] - starts[at])
    return result


def anchors(const uint8_t[::1] text, const int64_t[::1] offsets, int64_t length, int64_t window):
    """Return rows of a key and a place. Every stretch of `length` bytes within a document holds an anchor."""
    cdef uint64_t[::1] found, recent = np.empty(1 << int(window).bit_length(), np.uint64)
    cdef int64_t room = -1, count = 3 * text.shape[0] // window
    while count > room:
        room = count
        found = result = np.empty(2 * room, np.uint64)
        count = find_anchors(
            &text[0], &offsets[0], offsets.shape[0] - 1, length - window + 1, window,
            &recent[0], recent.shape[0] - 1, &found[0], room,
        )
    return result[: 2 * count].reshape(-1, 2)


def extend(
    const int64_t[::1] places, const int64_t[::1] earlier, int64_t part, int64_t length, int64_t window, descriptor_of
):
    """Return the spans of at least `length` bytes around a part's anchors that also stand at the `earlier` addresses.

    The places must be in order. A span stops between characters, but may start within one.
    """
    result = np.empty(2 * places.shape[0], np.int64)
    cdef int64_t[::1] spans = result
    cdef int64_t at, place, other_part, other_place, before, after, start
    cdef int64_t whole = 0, count = 0, covered_start = 0, covered_stop = 0
    cdef int file, other_file
    cdef int64_t distance, slot
    cdef int64_t[:, ::1] compared = np.zeros((_RECENT, 2), np.int64)  # Each has a distance, and where it stopped.
    for at in range(places.shape[0]):
        place, other_part, other_place = places[at], earlier[at] >> _PLACE_BITS, earlier[at] % (1LL << _PLACE_BITS)
        if covered_start <= place - window + 1 and place + length <= covered_stop:
            continue  # Every stretch that has this anchor is cut already.
        distance = (part << _PLACE_BITS) + place - earlier[at]
        slot = distance % _RECENT
        if compared[slot, 0] == distance and place < compared[slot, 1]:
            continue  # An earlier anchor has led to the same two stretches.
        file, other_file = descriptor_of(part), descriptor_of(other_part)
        before = shared_before(file, place, other_file, other_place, min(length, CHUNK))
        after = shared_after(file, place, other_file, other_place, &whole)
        if before < 0 or after < 0:
            raise OSError("a file of texts in the cache cannot be read")
        compared[slot, 0], compared[slot, 1] = distance, place + after
        if before + after < length:
            continue
        start = place - before
        if other_part == part:  # A stretch may overlap its own first place, which stays.
            start = max(start, other_place - before + length)
        spans[2 * count], spans[2 * count + 1] = start, place + whole
        count += 1
        covered_start = start if start > covered_stop else min(start, covered_start)
        covered_stop = max(covered_stop, place + whole)
    return result[: 2 * count].reshape(-1, 2).copy()
