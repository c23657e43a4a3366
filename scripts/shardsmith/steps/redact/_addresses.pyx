# cython: language_level=3, boundscheck=False, wraparound=False, auto_pickle=False
"""Replaces the addresses that addresses.h finds."""

from libc.stdint cimport int64_t, uint8_t
from libc.string cimport memcmp


cdef extern from "addresses.h":
    ctypedef const uint8_t *Position
    ctypedef struct Span:
        Position start, stop
    Span next_email(Position start, Position begin, Position stop)
    Span next_ipv4(Position start, Position begin, Position stop)
    Span next_ipv6(Position start, Position begin, Position stop)


cdef Span search(int kind, Position start, Position begin, Position stop) noexcept:
    if kind == 0:
        return next_email(start, begin, stop)
    return next_ipv4(start, begin, stop) if kind == 1 else next_ipv6(start, begin, stop)


def replace(const uint8_t[::1] content, const int64_t[::1] offsets, list replacements, int64_t[::1] growth):
    """Return the new content, or None if nothing has changed, and the count of each kind of address.

    `replacements` has the bytes for an e-mail, an IPv4 and an IPv6 address, or None for a kind that stays.
    `growth` gets the bytes that each text has gained.
    """
    cdef Span found[3]
    cdef bint is_wanted[3]
    cdef int kind, first
    cdef Py_ssize_t row, size
    cdef Position start, stop, base = &content[0], copied = base
    cdef bytes replacement
    cdef list pieces = [], counts = [0, 0, 0]
    for kind in range(3):
        is_wanted[kind] = replacements[kind] is not None
    for row in range(growth.shape[0]):
        start, stop = base + offsets[row], base + offsets[row + 1]
        for kind in range(3):
            found[kind] = search(kind, start, start if is_wanted[kind] else stop, stop)
        while True:
            first = 0
            for kind in range(1, 3):
                if found[kind].start < found[first].start:
                    first = kind
            if found[first].start == stop:
                break
            replacement, size = replacements[first], found[first].stop - found[first].start
            if size != len(replacement) or memcmp(found[first].start, <const char *>replacement, size):
                pieces += (<const char *>copied)[: found[first].start - copied], replacement
                copied = found[first].stop
                growth[row] += len(replacement) - size
                counts[first] += 1
            for kind in range(3):
                if kind != first and found[kind].start < found[first].stop:
                    found[kind] = search(kind, start, found[first].stop, stop)
            found[first] = search(first, start, found[first].stop, stop)
    if not pieces:
        return None, counts
    pieces.append((<const char *>copied)[: base + content.shape[0] - copied])
    return b"".join(pieces), counts
