# cython: language_level=3, boundscheck=False, wraparound=False, initializedcheck=False, auto_pickle=False
"""Takes strings out of JSON Lines, validates UTF-8, and finds line ends and separators, at about the speed of a copy."""

from libc.stdint cimport int64_t, uint8_t, uint64_t
from libc.stdlib cimport free, realloc

cdef extern from "json_strings.h":
    enum:
        MOST_KEYS

    ctypedef struct Key:
        const uint8_t *name
        size_t size
        int parent
        uint8_t *out
        int as_json

    ctypedef struct Scanner:
        const uint8_t *end
        Key keys[MOST_KEYS]
        int key_count
        uint64_t seen, strings

    const uint8_t *scan_line(Scanner *scanner, const uint8_t *at, int *is_record)
    bint is_valid_utf8(const uint8_t *text, size_t size)

cdef extern from "string.h":
    void *memmem(const void *text, size_t size, const void *wanted, size_t wanted_size)

cdef enum:
    BYTE_COUNT = 240  # A count of up to so many fits a byte, and bytes are added sixteen at a time.
    STRETCH = 16 << 10  # Lines are validated in runs of about this size, while they are in the fastest cache.


def is_utf8(const uint8_t[::1] text):
    return is_valid_utf8(&text[0], text.shape[0])


def line_ends_before(const uint8_t[::1] text, const int64_t[::1] positions, int64_t[::1] counts):
    """Fill in how many line ends lie before each of some ascending positions."""
    cdef int64_t done = 0, total = 0, stop, index, place
    cdef uint8_t count
    if counts.shape[0] != positions.shape[0]:
        raise ValueError("each position needs a count")
    for index in range(positions.shape[0]):
        if not done <= positions[index] <= text.shape[0]:
            raise ValueError("the positions must ascend within the text")
        while done < positions[index]:
            stop, count = min(done + BYTE_COUNT, positions[index]), 0
            for place in range(done, stop):
                count += text[place] == 10
            done, total = stop, total + count
        counts[index] = total


def occurrences(bytes text not None, bytes wanted not None, int64_t[::1] starts):
    """Fill in where `wanted` occurs, from the left and without overlap. Return how many times, or all that fit."""
    cdef const char *first = text
    cdef const char *at = first
    cdef const char *end = first + len(text)
    cdef const char *sought = wanted
    cdef Py_ssize_t count = 0, size = len(wanted)
    while count < starts.shape[0]:
        at = <const char *>memmem(at, end - at, sought, size)
        if at == NULL:
            break
        starts[count], count, at = at - first, count + 1, at + size
    return count


def strings(list pieces, list keys, list targets, as_json=()):
    """Copy the strings of the wanted keys into `targets`. Return None if any line is declined.

    Each piece has whole lines. A key is its name and the index of its parent, or -1. Its target is None if it only
    leads to other keys, and else has room for all pieces. The keys whose indexes are in `as_json` also take an array
    or an object, as its JSON.

    Return the number of lines, and a table of int64 with a row for each record: its line from 0, a bit for each key
    that it has, a bit for each key that has a string, and for each target where its string ends.
    """
    cdef Scanner scanner
    cdef uint8_t *bases[MOST_KEYS]
    cdef uint8_t[::1] target
    cdef const uint8_t[::1] text
    cdef const uint8_t *at
    cdef const uint8_t *checked
    cdef int64_t *table = NULL
    cdef int64_t *grown
    cdef size_t used = 0, room = 0
    cdef int64_t lines = 0
    cdef int index, is_record

    if len(keys) > MOST_KEYS:
        return None
    needed = sum(map(len, pieces))
    scanner.key_count = len(keys)
    for index, ((name, parent), given) in enumerate(zip(keys, targets, strict=True)):
        bases[index] = NULL
        if given is not None:
            target = given
            if target.shape[0] < needed:
                raise ValueError("a target is too small")
            bases[index] = &target[0]
        scanner.keys[index] = Key(<bytes?>name, len(name), parent, bases[index], index in as_json)

    try:
        for piece in pieces:
            text = piece
            at = checked = &text[0]
            scanner.end = at + text.shape[0]
            while at < scanner.end:
                at = scan_line(&scanner, at, &is_record)
                if at == NULL:
                    return None
                if at - checked >= STRETCH or at == scanner.end:
                    if not is_valid_utf8(checked, at - checked):
                        return None
                    checked = at
                if is_record:
                    if used + 3 + MOST_KEYS > room:
                        room = 2 * room + 4096
                        grown = <int64_t *>realloc(table, room * sizeof(int64_t))
                        if grown == NULL:
                            raise MemoryError
                        table = grown
                    table[used], table[used + 1], table[used + 2] = lines, scanner.seen, scanner.strings
                    used += 3
                    for index in range(scanner.key_count):
                        if bases[index] != NULL:
                            table[used] = scanner.keys[index].out - bases[index]
                            used += 1
                lines += 1
        return lines, (<char *>table)[: used * sizeof(int64_t)] if used else b""
    finally:
        free(table)
