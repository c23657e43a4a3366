# cython: language_level=3, boundscheck=False, wraparound=False, initializedcheck=False, auto_pickle=False
"""Says how a text is made of an earlier one, and makes it again.

An edit is three numbers in LEB128: the bytes of the old text to skip, those to copy, and the new bytes to insert,
which follow it. The old text is gone through once, from its start.
"""

from libc.stdint cimport int64_t, uint8_t, uint64_t
from libc.string cimport memcmp, memcpy

cdef extern from "<string.h>" nogil:
    void *memmem(const void *text, size_t size, const void *wanted, size_t wanted_size)

cdef enum:
    ANCHOR = 12  # So many equal bytes are taken to be the same place in both texts.
    REACH = 512  # So many bytes of the old text are searched for each new byte that is passed over.
    EDIT_BYTES = 30  # The most that the three numbers take.


def find(
    const uint8_t[::1] old, const int64_t[::1] old_offsets,
    const uint8_t[::1] new, const int64_t[::1] new_offsets,
    uint8_t[::1] edits, int64_t[::1] offsets,
):
    """Write the edits of each text, and where they start. Returns False if they do not fit."""
    check(old_offsets, old.shape[0], offsets.shape[0])
    check(new_offsets, new.shape[0], offsets.shape[0])
    cdef Py_ssize_t row, size
    offsets[0] = 0
    for row in range(offsets.shape[0] - 1):
        size = find_one(
            &old[old_offsets[row]], old_offsets[row + 1] - old_offsets[row],
            &new[new_offsets[row]], new_offsets[row + 1] - new_offsets[row],
            &edits[offsets[row]], edits.shape[0] - offsets[row],
        )
        if size < 0:
            return False
        offsets[row + 1] = offsets[row] + size
    return True


cdef Py_ssize_t find_one(
    const uint8_t *old, Py_ssize_t old_size, const uint8_t *new, Py_ssize_t new_size, uint8_t *out, Py_ssize_t room
) noexcept:
    """After a difference it looks ever further ahead in both texts, so the time stays linear in their sizes."""
    cdef Py_ssize_t old_at = 0, new_at = 0, size = 0, skipped = 0, copied, inserted, step, anchor, reach
    cdef const uint8_t *found
    while new_at < new_size:
        copied = common_start(old + old_at, new + new_at, min(old_size - old_at, new_size - new_at))
        old_at += copied
        new_at += copied
        found, inserted, step = NULL, 0, 1
        while not found and new_at + inserted < new_size:
            anchor, reach = min(<Py_ssize_t> ANCHOR, new_size - new_at - inserted), min(old_size - old_at, REACH * step)
            found = <const uint8_t *> memmem(old + old_at, reach, new + new_at + inserted, anchor)
            if not found:
                inserted, step = min(inserted + step, new_size - new_at), 2 * step
        while found and inserted and found > old + old_at and (found - 1)[0] == new[new_at + inserted - 1]:
            found, inserted = found - 1, inserted - 1
        if size + EDIT_BYTES + inserted > room:
            return -1
        size += put_number(out + size, skipped)
        size += put_number(out + size, copied)
        size += put_number(out + size, inserted)
        memcpy(out + size, new + new_at, inserted)
        size += inserted
        new_at += inserted
        skipped = found - (old + old_at) if found else 0
        old_at += skipped
    return size


cdef inline Py_ssize_t common_start(const uint8_t *first, const uint8_t *second, Py_ssize_t size) noexcept:
    cdef Py_ssize_t at = 0
    while at + 16 <= size and memcmp(first + at, second + at, 16) == 0:
        at += 16
    while at < size and first[at] == second[at]:
        at += 1
    return at


def apply(
    const uint8_t[::1] old, const int64_t[::1] old_offsets,
    const uint8_t[::1] edits, const int64_t[::1] offsets,
    uint8_t[::1] new, int64_t[::1] new_offsets,
):
    """Write the new texts, and where they start."""
    check(old_offsets, old.shape[0], new_offsets.shape[0])
    check(offsets, edits.shape[0], new_offsets.shape[0])
    cdef Py_ssize_t row
    cdef uint64_t old_at, left, size = 0, skipped, copied, inserted
    cdef const uint8_t *at
    cdef const uint8_t *stop
    new_offsets[0] = 0
    for row in range(offsets.shape[0] - 1):
        at, stop, old_at = &edits[offsets[row]], &edits[offsets[row + 1]], old_offsets[row]
        while at < stop:
            skipped = take_number(&at, stop)
            copied = take_number(&at, stop)
            inserted = take_number(&at, stop)
            left = old_offsets[row + 1] - old_at
            if skipped + copied > left or inserted > <uint64_t> (stop - at) or copied + inserted > new.shape[0] - size:
                raise ValueError("an edit lies beyond its text")
            memcpy(&new[size], &old[old_at + skipped], copied)
            if inserted:
                memcpy(&new[size + copied], at, inserted)
            old_at, size, at = old_at + skipped + copied, size + copied + inserted, at + inserted
        new_offsets[row + 1] = size


cdef inline int put_number(uint8_t *out, uint64_t number) noexcept:
    cdef int size = 0
    while number >= 128:
        out[size] = number & 127 | 128
        number, size = number >> 7, size + 1
    out[size] = number
    return size + 1


cdef inline uint64_t take_number(const uint8_t **at, const uint8_t *stop) noexcept:
    """It has at most 56 bits, so that a sum of two cannot overflow."""
    cdef uint64_t number = 0, byte = 128
    cdef int shift = 0
    while byte >= 128 and at[0] < stop and shift < 56:
        byte = at[0][0]
        number |= (byte & 127) << shift
        at[0] += 1
        shift += 7
    return number


cdef int check(const int64_t[::1] offsets, Py_ssize_t size, Py_ssize_t count) except -1:
    cdef Py_ssize_t row
    if not count or offsets.shape[0] != count or offsets[0] < 0 or offsets[count - 1] > size:
        raise ValueError("the offsets do not fit the texts")
    for row in range(count - 1):
        if offsets[row] > offsets[row + 1]:
            raise ValueError("the offsets are not in order")
    return 0
