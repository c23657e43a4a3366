# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False
"""The loops of a fastText classifier. The callers have checked the model, and allocate the arrays."""

from libc.math cimport exp
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t
from libc.string cimport memchr

import numpy as np

cdef extern from "fasttext.h" nogil:
    enum: AFTER_WORD, KEY_BYTES, MOST_WORD_NGRAMS
    ctypedef struct Table:
        const int32_t *slots
        uint32_t mask
    ctypedef struct Model:
        const uint8_t *spellings
        const int64_t *starts
        Table words, kept_buckets
        int is_pruned, word_count, buckets, min_chars, max_chars, word_ngrams, width
        const float *rows
        uint8_t *cache
        uint32_t cache_mask, entry_bytes
    uint32_t first_slot(uint32_t key, uint32_t mask)
    uint32_t hash_of(const uint8_t *word, int64_t length)
    void mean_row(const Model *model, const uint8_t *text, const uint8_t *stop, double *mean, void *spare, float *sum)
    int64_t list_rows(const Model *model, const uint8_t *text, const uint8_t *stop, int32_t *rows)

LONGEST_WORD_NGRAM = MOST_WORD_NGRAMS
cdef int64_t CACHE_BYTES = 1 << 27, CACHE_ENTRIES = 1 << 19


def scan_dictionary(const uint8_t[::1] content, int64_t[::1] starts, int32_t[::1] hashes):
    """Note where each entry starts, and where the last ends. Return False if one is empty or cut short."""
    cdef int64_t at = 0, number
    cdef const uint8_t *nul
    for number in range(hashes.shape[0]):
        starts[number] = at
        nul = <const uint8_t *>memchr(&content[at], 0, content.shape[0] - at) if at < content.shape[0] else NULL
        if nul == NULL or nul == &content[at]:
            return False
        hashes[number] = <int32_t>hash_of(&content[at], nul - &content[at])
        at = nul - &content[0] + AFTER_WORD
    starts[hashes.shape[0]] = at
    return at <= content.shape[0]


def hash_table(const int32_t[::1] keys, const int32_t[::1] values):
    """Return the slots of a `Table`. Of equal keys, the last is found first."""
    table = np.full(2 << int(3 * keys.shape[0]).bit_length(), -1, np.int32)
    cdef int32_t[::1] slots = table
    cdef uint32_t mask = slots.shape[0] // 2 - 1
    cdef int64_t number, slot
    for number in range(keys.shape[0] - 1, -1, -1):
        slot = first_slot(<uint32_t>keys[number], mask)
        while slots[2 * slot + 1] >= 0:
            slot = (slot + 1) & mask
        slots[2 * slot], slots[2 * slot + 1] = keys[number], values[number]
    return table


cdef class Features:
    """Turns texts into a model's rows. It remembers the sums of recent words, which changes no result."""

    cdef Model model
    cdef object arrays
    cdef uint8_t *spare

    def __init__(self, shape, const uint8_t[::1] spellings, const int64_t[::1] starts, const int32_t[::1] words,
                 const int32_t[::1] kept_buckets, const float[::1] rows, int width):
        cdef int64_t entry_bytes = (KEY_BYTES + 8 + 4 * <int64_t>width + 63) // 64 * 64, entries = CACHE_ENTRIES
        while entries > 1 and entries * entry_bytes > CACHE_BYTES:
            entries //= 2
        cdef uint8_t[::1] cache = np.zeros((entries + 1) * entry_bytes + 64, np.uint8)
        self.arrays = spellings, starts, words, kept_buckets, rows, cache
        self.model = Model(
            &spellings[0], &starts[0], Table(&words[0], words.shape[0] // 2 - 1),
            Table(&kept_buckets[0], kept_buckets.shape[0] // 2 - 1),
            shape.is_pruned, shape.words, shape.buckets, shape.min_chars, shape.max_chars, shape.word_ngrams, width,
            &rows[0], &cache[-<size_t>&cache[0] % 64], entries - 1, entry_bytes,
        )
        self.spare = self.model.cache + entries * entry_bytes

    def means(self, const uint8_t[::1] content, const int64_t[::1] offsets):
        """Return the mean of each text's rows."""
        found = np.empty((offsets.shape[0] - 1) * self.model.width)
        cdef double[::1] means = found
        cdef float[::1] sum = np.empty(self.model.width, np.float32)
        cdef const uint8_t *texts = &content[0] if content.shape[0] else <const uint8_t *>b""
        cdef int64_t row
        for row in range(offsets.shape[0] - 1):
            mean_row(&self.model, texts + offsets[row], texts + offsets[row + 1], &means[row * self.model.width],
                     self.spare, &sum[0])
        return found.reshape(-1, self.model.width)

    def rows(self, const uint8_t[::1] content, const int64_t[::1] offsets):
        """Return the rows of all texts, and where each text's start. The model has words and bigrams alone."""
        found, bounds = np.empty(content.shape[0] + 3 * offsets.shape[0], np.int32), np.zeros_like(offsets)
        cdef int32_t[::1] rows = found
        cdef int64_t[::1] starts = bounds
        cdef const uint8_t *texts = &content[0] if content.shape[0] else <const uint8_t *>b""
        cdef int64_t row
        for row in range(offsets.shape[0] - 1):
            starts[row + 1] = starts[row] + list_rows(
                &self.model, texts + offsets[row], texts + offsets[row + 1], &rows[starts[row]]
            )
        return found[: starts[offsets.shape[0] - 1]], bounds


def count_documents(const int32_t[::1] rows, const int64_t[::1] starts, int64_t height):
    """Return the number of documents that have each row."""
    found = np.zeros(height, np.int32)
    cdef int32_t[::1] counts = found, last = np.full(height, -1, np.int32)
    cdef int64_t document, at
    for document in range(starts.shape[0] - 1):
        for at in range(starts[document], starts[document + 1]):
            counts[rows[at]] += last[rows[at]] != document
            last[rows[at]] = document
    return found


cdef double mean_weight(const int32_t *rows, int64_t start, int64_t stop, const float *weights) noexcept:
    cdef double total = 0
    cdef int64_t at
    for at in range(start, stop):
        total += weights[rows[at]]
    return total / (stop - start)


def mean_weights(const int32_t[::1] rows, const int64_t[::1] starts, const int64_t[::1] documents,
                 const float[::1] weights):
    """Return the logit of each of these documents."""
    cdef int64_t document
    return [mean_weight(&rows[0], starts[document], starts[document + 1], &weights[0]) for document in documents]


def descend(const int32_t[::1] rows, const int64_t[::1] starts, const int64_t[::1] order, int64_t liked,
            const float[::1] rates, float[::1] weights, double bias_rate):
    """Fit a logistic regression on the mean of a document's weights, and return its bias.

    The first `liked` documents are the positive ones. The rate of learning falls evenly to zero.
    """
    cdef int64_t turn, document, at
    cdef double logit, step, bias = 0
    for turn in range(order.shape[0]):
        document = order[turn]
        logit = mean_weight(&rows[0], starts[document], starts[document + 1], &weights[0]) + bias
        step = ((document < liked) - 1 / (1 + exp(-logit))) * (1 - <double>turn / order.shape[0])
        bias += step * bias_rate
        for at in range(starts[document], starts[document + 1]):
            weights[rows[at]] += <float>step * rates[rows[at]]
    return bias
