# cython: language_level=3, boundscheck=False, wraparound=False, initializedcheck=False, cdivision=True
"""MinHash signatures, their bands, and the choice of the documents that are kept."""

from libc.stdint cimport int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcpy, memmove, memset

import numpy as np

include "../words/hashing.pxi"

cdef enum:
    HASHES = 128
    SHINGLE = 5
    CHUNK = 2048
    WAYS = 8

cdef uint64_t ROUND_STEP = 0x9E3779B97F4A7C15ULL


def signatures(const uint64_t[::1] words, const int64_t[::1] offsets):
    """A row for each text. One of under five words is a single shingle, and one without words has only zeros."""
    check_offsets(offsets, words.shape[0])
    table = np.zeros((offsets.shape[0] - 1, HASHES), np.uint16)
    cdef uint16_t[:, ::1] out = table
    cdef Py_ssize_t row
    for row in range(offsets.shape[0] - 1):
        if offsets[row] < offsets[row + 1]:
            sign(&words[offsets[row]], offsets[row + 1] - offsets[row], &out[row, 0])
    return table


cdef void sign(const uint64_t *words, Py_ssize_t count, uint16_t *out) noexcept:
    cdef uint64_t shingles[CHUNK]
    cdef uint64_t least[HASHES]
    cdef Py_ssize_t length = min(count, <Py_ssize_t> SHINGLE), start, held = 0, at
    cdef uint64_t leading = power(length - 1), rolling = polynomial(words, length - 1)
    memset(least, 0xFF, sizeof(least))
    for start in range(count - length + 1):
        rolling = rolling * WORD_BASE + words[start + length - 1]
        shingles[held] = rolling
        rolling -= words[start] * leading
        held += 1
        if held == CHUNK or start == count - length:
            sketch(shingles, held, least)
            held = 0
    for at in range(HASHES):
        out[at] = <uint16_t> least[at]


cdef void sketch(const uint64_t *shingles, Py_ssize_t count, uint64_t *least) noexcept:
    """Fast Similarity Sketching (Dahlgaard, Knudsen and Thorup, arXiv 1704.04370).

    In each round every shingle is hashed into one bin, which keeps its least value. A value starts with its round, so
    once every bin is filled no later round can change any. A long text thus takes one or two hashes for a shingle.
    The last rounds go to one bin each, and fill those that are left.
    """
    cdef uint64_t round, hash, value, bin, worst, rounds = 2 * HASHES
    cdef Py_ssize_t at
    cdef Py_ssize_t next_check = 0, done = 0
    for round in range(rounds):
        for at in range(count):
            hash = mixed(shingles[at] + round * ROUND_STEP)
            bin = hash % HASHES if round < HASHES else round - HASHES
            value = round << 55 | hash >> 9
            least[bin] = min(least[bin], value)
        done += count
        if done >= next_check:  # For a short text, a look at all bins costs more than many rounds.
            next_check, worst = done + HASHES, 0
            for at in range(HASHES):
                worst = max(worst, least[at])
            if worst >> 55 <= round:
                return


cdef inline uint64_t band_key(const uint16_t *signature, int band, int rows) noexcept:
    cdef uint64_t value = band + 1
    cdef int at
    for at in range(band * rows, (band + 1) * rows):
        value = value * WORD_BASE + signature[at]
    return mixed(value)


cdef inline int agreement(const uint16_t *first, const uint16_t *second) noexcept:
    cdef uint16_t count = 0
    cdef int at
    for at in range(HASHES):
        count += first[at] == second[at]
    return count


cdef int check_table(const uint16_t[:, ::1] table, int rows=1) except -1:
    if table.shape[1] != HASHES or not 1 <= rows <= HASHES:
        raise ValueError("these are no signatures, or no bands of them")
    return 0


def band_keys(const uint16_t[:, ::1] table, int rows):
    """For each signature, a key for each band of `rows` hashes."""
    check_table(table, rows)
    keys = np.empty((table.shape[0], HASHES // rows), np.uint64)
    cdef uint64_t[:, ::1] out = keys
    cdef Py_ssize_t row
    cdef int band
    for row in range(table.shape[0]):
        for band in range(HASHES // rows):
            out[row, band] = band_key(&table[row, 0], band, rows)
    return keys


def agreements(
    const uint16_t[:, ::1] first, const int64_t[::1] first_rows,
    const uint16_t[:, ::1] second, const int64_t[::1] second_rows,
):
    """For each pair of rows, the number of hashes in which the two signatures agree."""
    check_table(first)
    check_table(second)
    if first_rows.shape[0] != second_rows.shape[0]:
        raise ValueError("the rows are not in pairs")
    counts = np.empty(first_rows.shape[0], np.uint8)
    cdef uint8_t[::1] out = counts
    cdef Py_ssize_t pair
    for pair in range(first_rows.shape[0]):
        if not (0 <= first_rows[pair] < first.shape[0] and 0 <= second_rows[pair] < second.shape[0]):
            raise IndexError("a row lies beyond the signatures")
        out[pair] = agreement(&first[first_rows[pair], 0], &second[second_rows[pair], 0])
    return counts


cdef class Chooser:
    """Takes the documents in their order, and drops each that is like one that it has kept.

    It has a bit for each document of the corpus. It also remembers the signatures of the last `capacity` documents
    that it kept from crowded buckets, in a ring, with a set-associative table from their band keys to their slots.
    """

    cdef int rows, needed
    cdef int64_t documents
    cdef uint8_t[::1] dropped
    cdef uint16_t[:, ::1] ring
    cdef int64_t[::1] owners
    cdef uint64_t[:, ::1] table
    cdef Py_ssize_t next_slot

    def __init__(self, int64_t documents, int rows, int needed, int capacity):
        if documents < 0 or not 1 <= rows <= HASHES or capacity < 1:
            raise ValueError("the settings are out of range")
        self.documents, self.rows, self.needed = documents, rows, needed
        self.dropped = np.zeros(documents // 8 + 1, np.uint8)
        self.ring, self.owners = np.zeros((capacity, HASHES), np.uint16), np.zeros(capacity, np.int64)
        self.table = np.zeros((4 * <int64_t> capacity, WAYS), np.uint64)

    def choose(
        self, const int64_t[::1] later, const int64_t[::1] earlier, const uint8_t[::1] agreed,
        const uint16_t[:, ::1] window, int64_t first,
    ):
        """Returns the dropped documents, the kept one that each is like, and their agreement.

        The pairs are verified, and sorted by both documents. A pair of a document with itself says that it is in a
        crowded bucket or, with no agreement, that it is dropped for another reason. `window` has the signatures of
        the later documents, from the number `first` on.
        """
        check_table(window)
        if not later.shape[0] == earlier.shape[0] == agreed.shape[0]:
            raise ValueError("the documents are not in pairs")
        found = np.empty((later.shape[0], 3), np.int64)
        cdef int64_t[:, ::1] out = found
        cdef Py_ssize_t pair, count = 0
        cdef int64_t document, twin, slot
        cdef int likeness
        for pair in range(later.shape[0]):
            document, twin, likeness = later[pair], earlier[pair], agreed[pair]
            if not (0 <= twin <= document < self.documents and document - window.shape[0] < first <= document):
                raise IndexError("a pair lies beyond the documents")
            if self.is_dropped(document) or self.is_dropped(twin):
                continue
            if twin == document and likeness:
                slot = self.find(&window[document - first, 0])
                if slot < 0:
                    self.remember(document, &window[document - first, 0])
                    continue
                twin, likeness = self.owners[slot], agreement(&self.ring[slot, 0], &window[document - first, 0])
            self.dropped[document >> 3] |= 1 << (document & 7)
            if twin != document:
                out[count, 0], out[count, 1], out[count, 2] = document, twin, likeness
                count += 1
        return found[:count].T

    cdef inline bint is_dropped(self, int64_t document) noexcept:
        return self.dropped[document >> 3] >> (document & 7) & 1

    cdef int64_t find(self, const uint16_t *signature) noexcept:
        """The slot of a kept document that is like this one, or -1.

        An entry has the upper half of a key, and its slot plus one. The slot may have passed to another document
        since, which does no harm: that one is kept too, and is compared like any other.
        """
        cdef int band, way
        cdef uint64_t key
        cdef uint64_t *entries
        cdef int64_t slot
        for band in range(HASHES // self.rows):
            key = band_key(signature, band, self.rows)
            entries = self.entries(key)
            for way in range(WAYS):
                slot = <int64_t> (<uint32_t> entries[way]) - 1
                if slot >= 0 and entries[way] >> 32 == key >> 32:
                    if agreement(&self.ring[slot, 0], signature) >= self.needed:
                        put_first(entries, way, entries[way])
                        return slot
        return -1

    cdef void remember(self, int64_t document, const uint16_t *signature) noexcept:
        cdef Py_ssize_t slot = self.next_slot
        cdef int band
        cdef uint64_t key
        self.next_slot = (slot + 1) % self.ring.shape[0]
        self.owners[slot] = document
        memcpy(&self.ring[slot, 0], signature, HASHES * sizeof(uint16_t))
        for band in range(HASHES // self.rows):
            key = band_key(signature, band, self.rows)
            put_first(self.entries(key), WAYS - 1, key >> 32 << 32 | <uint64_t> (slot + 1))

    cdef inline uint64_t *entries(self, uint64_t key) noexcept:
        return &self.table[(key & 0xFFFFFFFFULL) * <uint64_t> self.table.shape[0] >> 32, 0]


cdef inline void put_first(uint64_t *entries, int way, uint64_t entry) noexcept:
    """Moves the entries before `way` back by one, so that the one that was used least recently comes last."""
    memmove(entries + 1, entries, way * sizeof(uint64_t))
    entries[0] = entry
