# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
# cython: auto_pickle=False
"""The compiled SentencePiece encoder: normalise, cut into words, look each up, encode the misses."""

include "memory.pxi"
include "trie.pxi"
include "normaliser.pxi"
include "cutter.pxi"
include "cache.pxi"
include "unknown.pxi"
include "heap.pxi"
include "long_words.pxi"
include "bpe.pxi"
include "unigram.pxi"

cdef enum:
    CHUNK = 1 << 14  # bytes of a document in hand at a time, so that they stay in the processor's cache
    PADDING = 80  # readable bytes after the normalised text
    LONGEST_WORD = 1 << 30


@cython.final
cdef class Encoder:
    """Not for two threads at once. `model` is a `model.Model`; the cache has 2**cache_bits entries."""

    cdef Normaliser normaliser
    cdef Cutter cutter
    cdef Cache cache
    cdef Unknown unknown
    cdef Bpe bpe
    cdef Unigram unigram
    cdef bint is_unigram, space_before, space_after, after_unknown
    cdef size_t width
    cdef Buffer normal, ends, ids

    def __cinit__(self, model, int width, int cache_bits=20, bint portable=False):
        cdef bint uses_avx2 = has_avx2() and not portable
        if width not in (2, 4):
            raise ValueError("ids are 2 or 4 bytes wide")
        self.normaliser, self.cutter = Normaliser(model, uses_avx2), Cutter(model.pieces, uses_avx2)
        self.unknown = Unknown(model)
        self.cache = Cache(cache_bits, model.vocab_size)
        self.is_unigram, self.space_before, self.space_after = model.is_unigram, model.space_before, model.space_after
        if self.is_unigram:
            self.unigram = Unigram(model)
        else:
            self.bpe = Bpe(model)
        self.width = width
        self.normal, self.ends, self.ids = Buffer(), Buffer(), Buffer()

    def encode(self, const uint8_t[::1] text, const int64_t[::1] offsets, int64_t[::1] id_offsets):
        """Return the ids of the documents `text[offsets[i]:offsets[i + 1]]`, and fill in where each one's start."""
        cdef Buffer out = Buffer()
        cdef Py_ssize_t index
        check_offsets(offsets, text.shape[0])
        if offsets.shape[0] != id_offsets.shape[0]:
            raise ValueError("both offsets need an item per document, and one more")
        out.reserve(text.shape[0] // 3 * self.width)
        id_offsets[0] = 0
        for index in range(offsets.shape[0] - 1):
            if offsets[index] < offsets[index + 1]:
                self.encode_document(&text[offsets[index]], offsets[index + 1] - offsets[index], out)
            id_offsets[index + 1] = out.used // self.width
        return memoryview(out)

    cdef int encode_document(self, const uint8_t* text, size_t size, Buffer out) except -1:
        cdef size_t position = self.normaliser.begin(text, size), settled
        cdef Buffer normal = self.normal
        if position == size:
            return 0
        self.after_unknown = False
        if self.is_unigram:
            self.unigram.running = 0
        normal.reserve(1)[0] = SPACE
        normal.used = self.space_before
        while True:
            # A word longer than a chunk doubles the step, so that scanning it again stays linear.
            position += self.normaliser.run(text + position, size - position, max(<size_t>CHUNK, normal.used), normal)
            if normal.used > LONGEST_WORD:
                raise OverflowError("a word is longer than 1 GiB")
            memset(normal.reserve(normal.used + PADDING) + normal.used, 0, PADDING)
            settled = normal.used
            while self.normaliser.squeeze and settled and normal.data[settled - 1] == SPACE:
                settled -= 1  # spaces are dropped if nothing follows them
            if position == size:
                normal.data[settled] = SPACE
                self.encode_chunk(settled + self.space_after, True, out)
                return 0
            settled = self.encode_chunk(settled, False, out)
            normal.used -= settled
            memmove(normal.data, normal.data + settled, normal.used)

    cdef Py_ssize_t encode_chunk(self, size_t size, bint is_last, Buffer out) except -1:
        """Encode the words that are known to be whole, and return their bytes."""
        cdef uint32_t* bounds = <uint32_t*>self.ends.reserve((size + 2 + WINDOW) * sizeof(uint32_t))
        cdef size_t words = self.cutter.cut(self.normal.data, size, bounds + 1), first = 0, count = 0
        cdef uint32_t* ids
        bounds[0] = 0
        if is_last and size:
            words += 1
            bounds[words] = <uint32_t>size
        ids = <uint32_t*>self.ids.reserve(3 * <size_t>bounds[words] * sizeof(uint32_t) + OVERRUN)
        while first < words:
            if self.is_unigram:
                count += self.encode_unigram(bounds + first, min(words - first, <size_t>BATCH), ids + count)
            else:
                count += self.encode_bpe(bounds + first, min(words - first, <size_t>BATCH), ids + count)
            first += BATCH
        self.deliver(ids, count, out)
        return bounds[words]

    cdef Py_ssize_t encode_bpe(self, const uint32_t* bounds, size_t words, uint32_t* ids) except -1:
        cdef Probe probes[BATCH]
        cdef Probe* probe
        cdef WordCache* cache = &self.cache.words
        cdef const uint8_t* text = self.normal.data
        cdef const uint8_t* word
        cdef const uint8_t* found
        cdef uint8_t* out = <uint8_t*>ids
        cdef size_t size, written
        cache_locate(cache, text, bounds, words, 0, probes)
        probe = cache_copy_quick(probes, probes + words, &out)
        while probe < probes + words:
            word, size = text + bounds[probe - probes], bounds[probe - probes + 1] - bounds[probe - probes]
            found = cache_find(cache, probe, word, size)
            if found:
                written = probe.home.size
                memcpy(out, found, written)
            else:
                written = self.bpe.encode(word, size, <uint32_t*>out) * sizeof(uint32_t)
                cache_store(cache, probe, word, size, out, written, RESET_SCORE)
            out += written
            probe = cache_copy_quick(probe + 1, probes + words, &out)
        return <uint32_t*>out - ids

    cdef Py_ssize_t encode_unigram(self, const uint32_t* bounds, size_t words, uint32_t* ids) except -1:
        cdef Probe probes[BATCH]
        cdef WordCache* cache = &self.cache.words
        cdef const uint8_t* text = self.normal.data
        cdef const float* scores = &self.unigram.scores[0]
        cdef float running = self.unigram.running
        cdef size_t word, size, index, count
        cdef uint32_t* out = ids
        cdef const uint32_t* found
        cdef Entry* entry
        cache_locate(cache, text, bounds, words, 0, probes)
        for word in range(words):
            entry = probes[word].home
            if cache_is_quick(&probes[word]) and fabsf(running) < 2 * entry.half_limit:
                memcpy(out, entry.ids, sizeof(entry.ids))  # no loop on a count that cannot be predicted
                running = running + scores[entry.ids[0]] + scores[entry.ids[1]] + scores[entry.ids[2]]
                out += entry.size // sizeof(uint32_t)
                continue
            size = bounds[word + 1] - bounds[word]
            found = <const uint32_t*>cache_find(cache, &probes[word], text + bounds[word], size)
            if found and fabsf(running) < 2 * entry.half_limit:
                count = entry.size // sizeof(uint32_t)
                for index in range(count):
                    out[index] = found[index]
                    running += scores[found[index]]
            else:
                self.unigram.running = running
                count = self.unigram.encode(text + bounds[word], size, out)
                running = self.unigram.running
                cache_store(
                    cache, &probes[word], text + bounds[word], size, <uint8_t*>out, 4 * count, self.unigram.limit
                )
            out += count
        self.unigram.running = running
        return out - ids

    cdef int deliver(self, uint32_t* ids, size_t count, Buffer out) except -1:
        """Append ids in their final width, with each run of unknown ones as one."""
        cdef size_t index, kept = 0, is_unknown, after_unknown = self.after_unknown
        cdef uint32_t id, unknown = self.unknown.id
        cdef uint8_t* end = out.reserve(out.used + count * self.width) + out.used
        cdef uint32_t unknowns = 0
        if not self.unknown.as_bytes:
            for index in range(count):  # in vectors, which the next loop cannot use
                unknowns += ids[index] == unknown
        if unknowns:
            for index in range(count):
                id = ids[index]
                is_unknown = id == unknown
                ids[kept] = id
                kept += 1 - (is_unknown & after_unknown)
                after_unknown = is_unknown
            count, self.after_unknown = kept, after_unknown
        elif count:
            self.after_unknown = False
        if self.width == 4:
            memcpy(end, ids, count * 4)
        else:
            for index in range(count):
                (<uint16_t*>end)[index] = <uint16_t>ids[index]
        out.used += count * self.width
        return 0
