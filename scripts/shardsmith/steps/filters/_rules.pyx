# cython: language_level=3, boundscheck=False, wraparound=False, initializedcheck=False, auto_pickle=False
# cython: cdivision=True
"""Judges documents by rules, each of which bounds one measure. A document is split into words once for all of them.

Start with measures.pxi and document.pxi. Every `Span` is followed by PADDING bytes that may be read, so that searches
and hashes take many bytes at a time without a check for the end.
"""

cimport cython
from libc.math cimport INFINITY, NAN
from libc.stdint cimport int8_t, int16_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.stdlib cimport calloc, free, realloc
from libc.string cimport memchr, memcmp, memcpy, memset, strlen

import os
import string
import unicodedata

import numpy as np

from shardsmith.steps.filters import english
from shardsmith.steps.filters.rules import ENGLISH

cdef int phrase

include "headers.pxi"
include "buffer.pxi"
include "characters.pxi"
include "hashing.pxi"
include "chunks.pxi"
include "unspaced.pxi"
include "words.pxi"
include "splitter.pxi"
include "document.pxi"
include "repeats.pxi"
include "top_ngrams.pxi"
include "repeated_ngrams.pxi"
include "c4.pxi"
include "measures.pxi"

cdef struct Rule:
    Measure measure
    size_t n
    double least
    double most


@cython.final
cdef class Judge:
    cdef Rule *rules
    cdef size_t count
    cdef Buffer memory
    cdef Cleaning cleaning
    cdef readonly bint cleans
    cdef list stop_words, unspaced_stop_words
    cdef double enough_sentences
    cdef Document document

    def __cinit__(self, rules, cleaning, stop_words, splitting):
        self.memory, self.document = Buffer(), Document(splitting)
        self.rules = <Rule *>self.memory.reserve(len(rules) * sizeof(Rule))
        for rule in rules:
            if rule.n < 1 and MEASURES[rule.measure] in (TOP_NGRAM, DUPLICATE_NGRAM):
                raise ValueError("an n-gram needs a word")
            if rule.measure == "clean":
                if self.cleans:
                    raise ValueError("lines can be removed only once")
                self.cleaning, self.cleans = cleaning, True
            if rule.measure == "sentences":
                self.enough_sentences = max(self.enough_sentences, rule.least if rule.most == INFINITY else INFINITY)
            self.rules[self.count] = Rule(MEASURES[rule.measure], rule.n, rule.least, rule.most)
            self.count += 1
        unspaced = {word for word in stop_words if word and kinds_of(ord(word[0])) & UNSPACED}
        self.unspaced_stop_words = [word.encode() for word in unspaced]
        self.stop_words = [padded(word) for word in dict.fromkeys(stop_words) if word not in unspaced]

    def judge(self, const uint8_t[::1] content, const int64_t[::1] offsets):
        cdef Py_ssize_t rows = offsets.shape[0] - 1, row
        cdef Document document = self.document
        arrays = (
            np.empty(rows, np.int16),
            np.zeros(rows, np.float64),
            np.zeros(rows, np.int64),
            np.empty(content.shape[0] * self.cleans + 1, np.uint8),
            np.zeros(rows + 1, np.int64),
        )
        cdef int16_t[::1] failed = arrays[0]
        cdef double[::1] values = arrays[1]
        cdef int64_t[::1] removed_lines = arrays[2], ends = arrays[4]
        cdef uint8_t[::1] cleaned = arrays[3]
        cdef const uint8_t *start = &content[0] if content.shape[0] else &cleaned[0]
        for row in range(rows):
            if not 0 <= offsets[row] <= offsets[row + 1] <= content.shape[0]:
                raise ValueError("the offsets point outside the content")
            document.load(Span(start + offsets[row], start + offsets[row + 1]))
            failed[row] = self.first_failed(&values[row])
            ends[row + 1] = ends[row]
            if self.cleans and failed[row] < 0:
                memcpy(&cleaned[ends[row]], document.text.start, size_of(document.text))
                ends[row + 1] += size_of(document.text)
                removed_lines[row] = document.removed_lines
        return arrays

    cdef int first_failed(self, double *value) except -2:
        cdef size_t number
        cdef Rule *rule
        for number in range(self.count):
            rule = &self.rules[number]
            if rule.measure == CLEAN:
                clean(self.document, &self.cleaning, self.enough_sentences)
                continue
            if rule.measure == STOP_WORDS:
                value[0] = count_stop_words(self.document, self.stop_words, self.unspaced_stop_words, rule.least)
            else:
                value[0] = measured(self.document, rule.measure, rule.n, rule.most if rule.least <= 0 else -INFINITY)
            if value[0] < rule.least or value[0] > rule.most:
                return number
        value[0] = 0
        return -1


def split(text, splitting=ENGLISH):
    cdef bytes encoded = text.encode()
    cdef const uint8_t *start = encoded
    cdef Document document = Document(splitting)
    document.load(Span(start, start + len(encoded)))
    cdef Words *words = document.words()
    found = [words.joined[words.bytes_before[n] : words.bytes_before[n + 1]].decode() for n in range(words.count)]
    return found, count_sentences(words, 0, words.count)


def use_avx2(bint wanted):
    global uses_avx2
    uses_avx2 = wanted and has_avx2()


use_avx2(True)
