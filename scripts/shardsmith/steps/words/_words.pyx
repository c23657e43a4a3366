# cython: language_level=3, boundscheck=False, wraparound=False, initializedcheck=False
"""Hashes the normalised words of texts, and n-grams of those. words.py says what each character means."""

from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memchr, memcpy, memset

import numpy as np

from shardsmith.core.arrays import new_bytes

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
    WHOLE = 12
    AHEAD = 32  # The Bloom filter is larger than the caches, so its words are fetched this many n-grams early.

cdef extern from "ascii_words.h":
    ctypedef struct AsciiHashes:
        uint64_t pairs[1 << 15]
        uint64_t square
    size_t hash_words(const AsciiHashes *hashes, const uint8_t *text, size_t size, uint64_t **out)

cdef extern from *:
    void __builtin_prefetch(const void *address)

cdef uint64_t LETTER_BASE = 0x9FB21C651E98DF25ULL

WORD_WEIGHT = WHOLE
KINDS = {"break": BREAK, "letter": LETTER, "word": WORD, "mark": MARK, "ignored": IGNORED}


cdef class Splitter:
    """`describe` gives a `words.Character`. It is asked once for each character.

    A word's hash is a polynomial in its letters, so a character that stands for several takes one step too.
    """

    cdef object describe
    cdef uint8_t[::1] kinds, weights
    cdef uint64_t[:, ::1] steps
    cdef uint64_t[::1] symbols
    cdef uint8_t ascii[128]
    cdef AsciiHashes ascii_hashes

    def __init__(self, describe):
        self.describe = describe
        self.kinds, self.weights = np.zeros(CHARACTERS, np.uint8), np.zeros(CHARACTERS, np.uint8)
        self.steps, self.symbols = np.zeros((CHARACTERS, 2), np.uint64), np.zeros(CHARACTERS, np.uint64)
        for point in range(128):
            self.ascii[point] = self.steps[point, 1] if self.learn(point) == LETTER else 0
        cdef int first, second
        for first in range(128):
            for second in range(128):
                self.ascii_hashes.pairs[first | second << 8] = self.ascii[first] * LETTER_BASE + self.ascii[second]
        self.ascii_hashes.square = LETTER_BASE * LETTER_BASE

    cdef int learn(self, uint32_t point) except -1:
        cdef uint64_t factor = 1, term = 0
        kind, letters, symbols, weight = self.describe(chr(point))
        for letter in letters:
            factor *= LETTER_BASE
            term = term * LETTER_BASE + <uint64_t> ord(letter)
        self.steps[point, 0], self.steps[point, 1] = factor, term
        for symbol in symbols:
            self.symbols[point] += mixed(ord(symbol))
        self.kinds[point], self.weights[point] = KINDS[kind], weight
        return self.kinds[point]

    def split(self, const uint8_t[::1] text, const int64_t[::1] offsets):
        """The hashes of the words of all texts, where those of each text start, and the words' weights."""
        check_offsets(offsets, text.shape[0])
        hashes, starts = new_bytes(8 * text.shape[0] + 8).view(np.uint64), np.zeros(offsets.shape[0], np.int64)
        weights = new_bytes(text.shape[0] + 1)
        cdef uint64_t[::1] out = hashes
        cdef uint8_t[::1] weighed = weights
        cdef int64_t[::1] bounds = starts
        cdef Py_ssize_t row, count = 0
        for row in range(offsets.shape[0] - 1):
            if offsets[row] < offsets[row + 1]:
                count += self.split_one(
                    &text[offsets[row]], offsets[row + 1] - offsets[row], &out[count], &weighed[count]
                )
            bounds[row + 1] = count
        return hashes[:count], starts, weights[:count]

    cdef Py_ssize_t split_one(self, const uint8_t *text, Py_ssize_t size, uint64_t *out, uint8_t *weights) except -1:
        """Every word takes a byte at least, and one place beyond the last word may be written."""
        cdef const uint8_t *ascii = self.ascii
        cdef Py_ssize_t at = 0, count = 0
        cdef uint64_t word = 0, letter, is_letter, is_open = 0
        cdef uint64_t *end
        cdef bint stands_alone = False, is_rest
        cdef uint32_t point
        cdef int kind
        memset(weights, WHOLE, size)
        while at < size:
            if text[at] < 128:
                if stands_alone:
                    out[count] = word
                    count += 1
                    word, is_open, stands_alone = 0, 0, False
                # This loop has no branch at the end of a word, which the processor could not predict.
                is_rest = False
                while at < size and text[at] < 128:
                    if not (is_rest | is_open):  # All the words that `hash_words` can take, and then the rest.
                        end = out + count
                        at += hash_words(&self.ascii_hashes, text + at, size - at, &end)
                        count, is_rest = end - out, True
                        continue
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
                if kind == WORD:
                    stands_alone, weights[count] = True, self.weights[point]
        out[count] = word
        return count + is_open

    def symbol_hashes(self, const uint8_t[::1] text, const int64_t[::1] offsets, const uint8_t[::1] is_wanted):
        """For each wanted text, a hash of its symbols and accents, each with the word that it follows. 0 for none."""
        check_offsets(offsets, text.shape[0])
        if is_wanted.shape[0] != offsets.shape[0] - 1:
            raise ValueError("there is not one flag for each text")
        hashes = np.zeros(is_wanted.shape[0], np.uint64)
        cdef uint64_t[::1] out = hashes
        cdef Py_ssize_t row
        for row in range(is_wanted.shape[0]):
            if is_wanted[row] and offsets[row] < offsets[row + 1]:
                out[row] = self.symbol_hash(&text[offsets[row]], offsets[row + 1] - offsets[row])
        return hashes

    cdef uint64_t symbol_hash(self, const uint8_t *text, Py_ssize_t size) except? 1:
        """It is a sum, so a letter with two accents gives the same hash whether or not it is composed."""
        cdef Py_ssize_t at = 0
        cdef uint64_t word = 0, total = 0
        cdef bint is_open = False
        cdef uint32_t point
        cdef int kind
        while at < size:
            point = text[at]
            at += 1 if point < 128 else decode(text + at, size - at, &point)
            kind = self.kinds[point]
            if kind == UNKNOWN:
                kind = self.learn(point)
            if kind == WORD or (kind == LETTER and not is_open):
                word = 0
            word = word * self.steps[point, 0] + self.steps[point, 1]
            if kind == BREAK or kind == WORD or kind == LETTER:
                is_open = kind == LETTER
            if self.symbols[point]:
                if kind == BREAK:  # The order of symbols matters.
                    word = word * LETTER_BASE + self.symbols[point]
                total += (mixed(word) | 1) * self.symbols[point]
        return total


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


def unescaped(const uint8_t[::1] text, const int64_t[::1] offsets):
    r"""The texts and their offsets, with \n, \r, \t and \uXXXX read as in JSON, however often they were escaped."""
    check_offsets(offsets, text.shape[0])
    if not text.shape[0] or not memchr(&text[0], c'\\', text.shape[0]):
        return np.asarray(text), np.asarray(offsets)
    content, starts = np.empty(text.shape[0] + 1, np.uint8), np.zeros(offsets.shape[0], np.int64)
    cdef uint8_t[::1] out = content
    cdef int64_t[::1] bounds = starts
    cdef Py_ssize_t row, size = 0
    for row in range(offsets.shape[0] - 1):
        if offsets[row] < offsets[row + 1]:
            size += unescape(&text[offsets[row]], offsets[row + 1] - offsets[row], &out[size])
        bounds[row + 1] = size
    return content[:size], starts


cdef Py_ssize_t unescape(const uint8_t *text, Py_ssize_t size, uint8_t *out) noexcept:
    """Writes no more than it reads. Backslashes that start no such escape become a space."""
    cdef Py_ssize_t at = 0, written = 0, plain
    cdef const uint8_t *backslash
    cdef int point
    while at < size:
        backslash = <const uint8_t *> memchr(text + at, c'\\', size - at)
        plain = backslash - (text + at) if backslash else size - at
        memcpy(out + written, text + at, plain)
        at += plain
        written += plain
        if at == size:
            break
        while at < size and text[at] == c'\\':
            at += 1
        point = hexadecimal(text + at + 1) if at + 4 < size and text[at] == c'u' else -1
        if point >= 0:
            at += 5
        else:
            point = 32
            at += at < size and (text[at] == c'n' or text[at] == c'r' or text[at] == c't')
        written += encode(point, out + written)
    return written


cdef inline int hexadecimal(const uint8_t *digits) noexcept:
    """The value of four digits, or -1."""
    cdef int value = 0, at
    for at in range(4):
        if c'0' <= digits[at] <= c'9':
            value = value << 4 | digits[at] - c'0'
        elif c'a' <= digits[at] | 32 <= c'f':
            value = value << 4 | (digits[at] | 32) - c'a' + 10
        else:
            return -1
    return value


cdef inline int encode(int point, uint8_t *out) noexcept:
    """Writes a character of at most 16 bits as UTF-8, and returns its size."""
    if point < 0x80:
        out[0] = point
        return 1
    if point < 0x800:
        out[0], out[1] = 0xC0 | point >> 6, 0x80 | point & 0x3F
        return 2
    out[0], out[1], out[2] = 0xE0 | point >> 12, 0x80 | point >> 6 & 0x3F, 0x80 | point & 0x3F
    return 3


def lengths(const uint8_t[::1] weights, const int64_t[::1] starts, const int64_t[::1] stops, sizes):
    """For each start, how many words from there weigh as much as `sizes` whole ones. 0 if they pass the stop."""
    if stops.shape[0] != starts.shape[0]:
        raise ValueError("there is not one stop for each start")
    found = np.empty(starts.shape[0], np.int64)
    cdef int64_t[::1] out = found
    cdef const int64_t[:] wanted = np.broadcast_to(np.asarray(sizes, np.int64), starts.shape[0])
    cdef Py_ssize_t row
    cdef int64_t at, missing
    for row in range(starts.shape[0]):
        if starts[row] < 0 or stops[row] > weights.shape[0]:
            raise IndexError("an n-gram lies beyond the words")
        at, missing = starts[row], wanted[row] * WHOLE
        while missing > 0 and at < stops[row]:
            missing -= weights[at]
            at += 1
        out[row] = 0 if missing > 0 else at - starts[row]
    return found


def ngrams(const uint64_t[::1] words, const int64_t[::1] starts, lengths):
    """The hash of the words from each start. `lengths` is one number for all, or one for each."""
    hashes = np.empty(starts.shape[0], np.uint64)
    cdef uint64_t[::1] out = hashes
    cdef const int64_t[:] counts = np.broadcast_to(np.asarray(lengths, np.int64), starts.shape[0])
    cdef Py_ssize_t row
    for row in range(starts.shape[0]):
        if counts[row] < 1 or not 0 <= starts[row] <= words.shape[0] - counts[row]:
            raise IndexError("an n-gram lies beyond the words")
        out[row] = mixed(polynomial(&words[starts[row]], counts[row]))
    return hashes


cdef inline uint64_t bloom_bits(uint64_t hash) noexcept:
    cdef uint64_t bits = 1ULL << (hash >> 58) | 1ULL << (hash >> 52 & 63) | 1ULL << (hash >> 46 & 63)
    return bits | 1ULL << (hash >> 40 & 63) | 1ULL << (hash >> 34 & 63)


def empty_bloom(count):
    """A Bloom filter with 16 to 32 bits for each of `count` hashes."""
    return np.zeros(1 << (int(count) // 4).bit_length(), np.uint64)


def add_to_bloom(uint64_t[::1] bloom, const uint64_t[::1] hashes):
    """The five bits that a hash sets lie in one word, so a look-up is one load."""
    if not bloom.shape[0]:
        raise ValueError("there is no filter")
    cdef Py_ssize_t row
    for row in range(hashes.shape[0]):
        bloom[hashes[row] & <uint64_t> (bloom.shape[0] - 1)] |= bloom_bits(hashes[row])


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
