# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
# cython: auto_pickle=False
"""Reads a vocabulary and its merges from JSON. As Python objects, a large one would take seconds."""

include "../kernel/memory.pxi"
include "vocabulary.pxi"


cdef inline int append(Buffer items, int64_t item) except -1:
    memcpy(items.reserve(items.used + sizeof(item)) + items.used, &item, sizeof(item))
    items.used += sizeof(item)
    return 0


def flatten(bytes content not None, size_t start):
    """Read the JSON array or object at `start`, whatever its nesting.

    Returns where it ends, the text of its strings, their offsets, and its whole numbers; the last two as int64.
    """
    from json import loads

    cdef const uint8_t* json = content  # a zero follows it
    cdef size_t size = len(content), at = start, first, depth = 0
    cdef Buffer text = Buffer(), offsets = Buffer(), numbers = Buffer()
    cdef uint8_t* out = text.reserve(size)
    cdef uint64_t number
    cdef bint has_escape
    cdef bytes plain
    append(offsets, 0)
    while at < size:
        first = at
        at += 1
        if json[first] == b'"':
            has_escape = False
            while at < size and json[at] != b'"':
                has_escape |= json[at] == b"\\"
                at += 2 if json[at] == b"\\" else 1
            if at >= size:
                break
            at += 1
            if has_escape:
                plain = loads(content[first:at].decode()).encode()
                memcpy(out + text.used, <char*>plain, len(plain))
                text.used += len(plain)
            else:
                memcpy(out + text.used, json + first + 1, at - first - 2)
                text.used += at - first - 2
            append(offsets, text.used)
        elif b"0" <= json[first] <= b"9":
            number = json[first] - c"0"
            while b"0" <= json[at] <= b"9":
                number = min(10 * number + json[at] - c"0", 1ULL << 48)
                at += 1
            append(numbers, number)
        elif json[first] in b"[{":
            depth += 1
        elif json[first] in b"]}":
            depth -= 1
            if depth == 0:
                return at, memoryview(text), memoryview(offsets), memoryview(numbers)
    raise ValueError("the JSON is cut short")


def merge_ids(tokens, pairs):
    """For each two rows of `pairs`, as uint32: the ids of both, and that of their joined text. Raises KeyError."""
    cdef Vocabulary vocabulary = Vocabulary(tokens)
    cdef const uint8_t[::1] text = pairs.values
    cdef const int64_t[::1] offsets = pairs.offsets
    cdef Buffer merges = Buffer()
    cdef Py_ssize_t row
    cdef int64_t start, seam, end
    check_offsets(offsets, text.shape[0])
    vocabulary.index()
    merges.used = len(pairs) // 2 * 3 * sizeof(uint32_t)
    cdef uint32_t* ids = <uint32_t*>merges.reserve(merges.used)
    for row in range(0, offsets.shape[0] - 2, 2):
        start, seam, end = offsets[row], offsets[row + 1], offsets[row + 2]
        ids[0] = vocabulary.find(&text[start], seam - start)
        ids[1] = vocabulary.find(&text[seam], end - seam)
        ids[2] = vocabulary.find(&text[start], end - start)
        if max(ids[0], ids[1], ids[2]) == NO_ID:
            raise KeyError(row // 2)
        ids += 3
    return memoryview(merges)


def merges_of_tokens(tokens):
    """Every way to join two tokens into a third, as a buffer of uint32: the left, the right and the joined id."""
    cdef Vocabulary vocabulary = Vocabulary(tokens)
    cdef Buffer merges = Buffer()
    cdef uint32_t merge[3]
    cdef uint32_t id
    cdef size_t seam
    vocabulary.index()
    for id in range(vocabulary.count):
        for seam in range(1, vocabulary.size(id)):
            merge[0], merge[2] = vocabulary.find(vocabulary.start(id), seam), id
            if merge[0] != NO_ID:
                merge[1] = vocabulary.find(vocabulary.start(id) + seam, vocabulary.size(id) - seam)
                if merge[1] != NO_ID:
                    memcpy(merges.reserve(merges.used + sizeof(merge)) + merges.used, merge, sizeof(merge))
                    merges.used += sizeof(merge)
    return memoryview(merges)
