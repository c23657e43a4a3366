# cython: language_level=3, boundscheck=False, wraparound=False, initializedcheck=False
"""Hashes the normalised words of texts, and n-grams of those. words.py says what each character means."""

from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t

import numpy as np

include "hashing.pxi"

cdef enum Kind:
    UNKNOWN = 0
    BREAK = 1
    LETTER = 2
    WORD = 3
    MARK = 4
    IGNORED = 5

cdef enum:
    CHARACTERS = 0x110000
    AHEAD = 32  # The Bloom filter is larger than the caches, so its words are fetched this many n-grams early.

cdef extern from *:
    void __builtin_prefetch(const void *address)

cdef uint64_t LETTER_BASE = 0x9FB21C651E98DF25ULL

KINDS = {"break": BREAK, "letter": LETTER, "word": WORD, "mark": MARK, "ignored": IGNORED}


cdef class Splitter:
    """`describe` gives a character's kind and the letters that it stands for. It is asked once for each.

    A word's hash is a polynomial in its letters, so a character that stands for several takes one step too.
    """

    cdef object describe
    cdef uint8_t[::1] kinds
    cdef uint64_t[:, ::1] steps
    cdef uint8_t ascii[128]

    def __init__(self, describe):
        self.describe = describe
        self.kinds = np.zeros(CHARACTERS, np.uint8)
        self.steps = np.zeros((CHARACTERS, 2), np.uint64)
        for point in range(128):
            self.ascii[point] = self.steps[point, 1] if self.learn(point) == LETTER else 0

    cdef int learn(self, uint32_t point) except -1:
        cdef uint64_t factor = 1, term = 0
        kind, letters = self.describe(chr(point))
        for letter in letters:
            factor *= LETTER_BASE
            term = term * LETTER_BASE + <uint64_t> ord(letter)
        self.steps[point, 0], self.steps[point, 1] = factor, term
        self.kinds[point] = KINDS[kind]
        return self.kinds[point]

    def split(self, const uint8_t[::1] text, const int64_t[::1] offsets):
        """The hashes of the words of all texts, and where those of each text start."""
        check_offsets(offsets, text.shape[0])
        hashes, starts = np.empty(text.shape[0] + 1, np.uint64), np.zeros(offsets.shape[0], np.int64)
        cdef uint64_t[::1] out = hashes
        cdef int64_t[::1] bounds = starts
        cdef Py_ssize_t row, count = 0
        for row in range(offsets.shape[0] - 1):
            if offsets[row] < offsets[row + 1]:
                count += self.split_one(&text[offsets[row]], offsets[row + 1] - offsets[row], &out[count])
            bounds[row + 1] = count
        return hashes[:count], starts

    cdef Py_ssize_t split_one(self, const uint8_t *text, Py_ssize_t size, uint64_t *out) except -1:
        """Every word takes a byte at least, and one place beyond the last word may be written."""
        cdef const uint8_t *ascii = self.ascii
        cdef Py_ssize_t at = 0, count = 0
        cdef uint64_t word = 0, letter, is_letter, is_open = 0
        cdef bint stands_alone = False
        cdef uint32_t point
        cdef int kind
        while at < size:
            if text[at] < 128:
                if stands_alone:
                    out[count] = word
                    count += 1
                    word, is_open, stands_alone = 0, 0, False
                # This loop has no branch at the end of a word, which the processor could not predict.
                while at < size and text[at] < 128:
                    letter = ascii[text[at]]
                    is_letter = letter != 0
                    out[count] = word
                    count += is_open > is_letter
                    word = (word * LETTER_BASE + letter) & (0 - is_letter)
                    is_open = is_letter
                    at += 1
                continue
            at += decode(text + at, size - at, &point)
            kind = self.kinds[point]
            if kind == UNKNOWN:
                kind = self.learn(point)
            if is_open and (kind == BREAK or kind == WORD or (kind == LETTER and stands_alone)):
                out[count] = word
                count += 1
                word, is_open, stands_alone = 0, 0, False
            if kind == LETTER or kind == WORD or (kind == MARK and is_open):
                word = word * self.steps[point, 0] + self.steps[point, 1]
                is_open = 1
                stands_alone = stands_alone or kind == WORD
        out[count] = word
        return count + is_open


cdef inline int decode(const uint8_t *text, Py_ssize_t left, uint32_t *point) noexcept:
    """Returns the size of a character beyond ASCII. Whatever is not one reads as a space."""
    cdef int size = 2 if text[0] < 0xE0 else 3 if text[0] < 0xF0 else 4, at
    cdef uint32_t value = text[0] & (0x7F >> size)
    point[0] = 32
    if text[0] < 0xC0 or size > left:
        return 1
    for at in range(1, size):
        if text[at] & 0xC0 != 0x80:
            return 1
        value = value << 6 | text[at] & 0x3F
    if value < CHARACTERS:
        point[0] = value
    return size


def ngrams(const uint64_t[::1] words, const int64_t[::1] starts, Py_ssize_t length):
    """The hash of the `length` words from each start."""
    hashes = np.empty(starts.shape[0], np.uint64)
    cdef uint64_t[::1] out = hashes
    cdef Py_ssize_t row
    for row in range(starts.shape[0]):
        if length < 1 or not 0 <= starts[row] <= words.shape[0] - length:
            raise IndexError("an n-gram lies beyond the words")
        out[row] = mixed(polynomial(&words[starts[row]], length))
    return hashes


cdef inline uint64_t bloom_bits(uint64_t hash) noexcept:
    cdef uint64_t bits = 1ULL << (hash >> 58) | 1ULL << (hash >> 52 & 63) | 1ULL << (hash >> 46 & 63)
    return bits | 1ULL << (hash >> 40 & 63) | 1ULL << (hash >> 34 & 63)


def bloom_filter(const uint64_t[::1] hashes):
    """Has 16 to 32 bits for each hash. The five that a hash sets lie in one word, so a look-up is one load."""
    table = np.zeros(1 << int(hashes.shape[0] // 4).bit_length(), np.uint64)
    cdef uint64_t[::1] out = table
    cdef Py_ssize_t row
    for row in range(hashes.shape[0]):
        out[hashes[row] & <uint64_t> (out.shape[0] - 1)] |= bloom_bits(hashes[row])
    return table


def candidates(const uint64_t[::1] words, Py_ssize_t length, const uint64_t[::1] bloom):
    """The starts of the n-grams that may be in the Bloom filter."""
    if length < 1 or not bloom.shape[0]:
        raise ValueError("there is no n-gram, or no filter")
    starts = np.empty(words.shape[0] + 1, np.int64)
    if words.shape[0] < length:
        return starts[:0]
    cdef int64_t[::1] out = starts
    cdef uint64_t mask = bloom.shape[0] - 1, leading = power(length - 1), hash
    cdef uint64_t rolling = polynomial(&words[0], length - 1)
    cdef uint64_t waiting[AHEAD]
    cdef Py_ssize_t start, count = 0, total = words.shape[0] - length + 1
    for start in range(total + AHEAD):
        if start >= AHEAD:
            hash = waiting[start & (AHEAD - 1)]
            if bloom_bits(hash) & ~bloom[hash & mask] == 0:
                out[count] = start - AHEAD
                count += 1
        if start < total:
            rolling = rolling * WORD_BASE + words[start + length - 1]
            waiting[start & (AHEAD - 1)] = hash = mixed(rolling)
            rolling -= words[start] * leading
            __builtin_prefetch(&bloom[hash & mask])
    return starts[:count]
