# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
# cython: auto_pickle=False
"""Cut texts into words, copy the ids of those in the cache, and encode the others: here, or by the library."""

include "../kernel/memory.pxi"
include "../kernel/cache.pxi"
include "../kernel/trie.pxi"
include "models.pxi"

cdef extern from "starts.h" nogil:
    enum:
        WINDOW

    ctypedef struct Ranges:
        pass

    bint has_avx2()
    void ranges_of(const uint8_t* is_member, Ranges*)
    size_t find_starts_portable(const Ranges*, const uint8_t* text, size_t size, uint32_t* starts)
    size_t find_starts_avx2(const Ranges*, const uint8_t* text, size_t size, uint32_t* starts)

cdef enum:
    STRETCH = 1 << 13  # bytes of a document in hand at a time, and then on to the end of a word
    PADDING = 16  # bytes that `cache_locate` reads after a word
    MOST_DRAFT = 1 << 18  # bytes of draft, or of missing words, after which the library is asked
    BEYOND_BMP = 0x10000  # stands for all characters from here on
    # Besides ids, which are below 2**24, a draft has these.
    DOCUMENT_END = 1 << 30
    FIRST_MISS = DOCUMENT_END + 1  # plus the number of a word that the cache lacks
    NO_LIMIT = 2  # the least that `cache_store` takes; only the SentencePiece encoder reads it


@cython.final
cdef class Block:
    """The state of one call, so that an error leaves none behind."""

    cdef Buffer draft, ids, offsets
    cdef dict misses  # from the text for the library to its number
    cdef size_t missing_bytes

    def __cinit__(self):
        self.draft, self.ids, self.offsets, self.misses = Buffer(), Buffer(), Buffer(), {}

    cdef uint32_t miss(self, bytes text) except 0:
        cdef size_t number = self.misses.setdefault(text, len(self.misses))
        self.missing_bytes += len(text)
        return FIRST_MISS + number

    cdef int end_row(self, size_t offset) except -1:
        (<int64_t*>(self.offsets.reserve(self.offsets.used + 8) + self.offsets.used))[0] = offset
        self.offsets.used += 8
        return 0


@cython.final
cdef class Encoder:
    """Not for two threads at once. `cuts` is a `cuts.Cuts`; the cache has 2**cache_bits entries."""

    cdef uint8_t starts_word[256]
    cdef uint8_t ends_word[BEYOND_BMP + 1]
    cdef Ranges starts
    cdef bint uses_avx2, ends_anywhere
    cdef bytes context
    cdef size_t context_ids, width
    cdef object library
    cdef PlainWords plain
    cdef Cache cache
    cdef Buffer text, bounds, answers, answer_starts

    def __cinit__(self, cuts, library, PlainWords plain, int width, int cache_bits, bint portable):
        if width not in (2, 4):
            raise ValueError("ids are 2 or 4 bytes wide")
        memset(self.ends_word, True, sizeof(self.ends_word))
        for byte in cuts.before:
            self.starts_word[<uint8_t>byte] = True
        for character in cuts.not_after:
            self.ends_word[min(<size_t>ord(character), <size_t>BEYOND_BMP)] = False
        ranges_of(self.starts_word, &self.starts)
        self.uses_avx2, self.ends_anywhere = has_avx2() and not portable, not cuts.not_after
        self.context, self.context_ids = cuts.context.encode(), len(library([cuts.context])[0])
        self.library, self.plain, self.width, self.cache = library, plain, width, Cache(cache_bits, 0)
        self.text, self.bounds, self.answers, self.answer_starts = Buffer(), Buffer(), Buffer(), Buffer()

    def encode(self, const uint8_t[::1] text, const int64_t[::1] offsets):
        """Return the ids of the documents `text[offsets[i]:offsets[i + 1]]`, and their offsets."""
        cdef Block block = Block()
        cdef Buffer draft = block.draft
        cdef const uint8_t* document
        cdef size_t size, start, end
        cdef Py_ssize_t index
        check_offsets(offsets, text.shape[0])
        block.end_row(0)
        for index in range(offsets.shape[0] - 1):
            document, size, start = &text[offsets[index]], offsets[index + 1] - offsets[index], 0
            while start < size:
                end = min(start + STRETCH, size)
                while end < size and not (self.starts_word[document[end]] and self.may_end(document, end)):
                    end += 1
                self.draft_stretch(document + start, end - start, start == 0, block)
                if max(draft.used, block.missing_bytes) > MOST_DRAFT:
                    self.settle(block)
                start = end
            (<uint32_t*>(draft.reserve(draft.used + 4) + draft.used))[0] = DOCUMENT_END
            draft.used += 4
        self.settle(block)
        return memoryview(block.ids), memoryview(block.offsets)

    cdef inline bint may_end(self, const uint8_t* text, size_t end) noexcept:
        """Whether a word may end with the character before `end`, which is not 0."""
        cdef size_t point = text[end - 1]
        if point >= 0x80:
            if end >= 2 and text[end - 2] >= 0xC0:
                point = (text[end - 2] & 0x1F) << 6 | point & 0x3F
            elif end >= 3 and 0xE0 <= text[end - 3] < 0xF0:
                point = (text[end - 3] & 0x0F) << 12 | (text[end - 2] & 0x3F) << 6 | point & 0x3F
            else:
                point = BEYOND_BMP
        return self.ends_word[point]

    cdef size_t cut(self, const uint8_t* text, size_t size, uint32_t* bounds) noexcept:
        """Write where the words start and the last one ends, and return their number."""
        cdef size_t position, index, candidates, words = 1
        bounds[0] = 0
        if self.uses_avx2:
            candidates = 1 + find_starts_avx2(&self.starts, text, min(size, <size_t>STRETCH), bounds + 1)
        else:
            candidates = 1 + find_starts_portable(&self.starts, text, min(size, <size_t>STRETCH), bounds + 1)
        if self.ends_anywhere:
            words = candidates
        for index in range(words, candidates):
            position = bounds[words] = bounds[index]
            words += self.may_end(text, position)
        bounds[words] = size
        return words

    cdef int draft_stretch(self, const uint8_t* stretch, size_t size, bint is_first, Block block) except -1:
        if size >> 32:
            raise OverflowError("a word is longer than 4 GiB")
        cdef uint8_t* text = self.text.reserve(size + WINDOW)
        cdef uint32_t* bounds = <uint32_t*>self.bounds.reserve((STRETCH + 1 + WINDOW) * sizeof(uint32_t))
        memcpy(text, stretch, size)
        cdef size_t words = self.cut(text, size, bounds), done = 0
        if is_first and self.context:  # The first word has no context, and so other ids than the same word later on.
            self.draft_words(text, bounds, 1, PART_TAG, block)
            done = 1
        while done < words:
            self.draft_words(text, bounds + done, min(words - done, <size_t>BATCH), 0, block)
            done += BATCH
        return 0

    cdef int draft_words(
        self, const uint8_t* text, const uint32_t* bounds, size_t words, uint64_t tag, Block block
    ) except -1:
        cdef Probe probes[BATCH]
        cdef Probe* probe
        cdef WordCache* cache = &self.cache.words
        cdef Buffer draft = block.draft
        cdef uint8_t* out = draft.reserve(draft.used + words * MOST_BYTES + OVERRUN) + draft.used
        cdef const uint8_t* word
        cdef const uint8_t* found
        cdef size_t size, used
        cdef Py_ssize_t count
        cache_locate(cache, text, bounds, words, tag, probes)
        probe = cache_copy_quick(probes, probes + words, &out)
        while probe < probes + words:
            word, size = text + bounds[probe - probes], bounds[probe - probes + 1] - bounds[probe - probes]
            found = cache_find(cache, probe, word, size)
            count = DECLINED if found or self.plain is None else self.plain.encode(word, size)
            if found:
                memcpy(out, found, probe.home.size)
                out += probe.home.size
            elif count != DECLINED:
                used = out - draft.data
                out = draft.reserve(used + count * 4 + words * MOST_BYTES + OVERRUN) + used
                memcpy(out, self.plain.ids.data, count * 4)
                cache_store(cache, probe, word, size, out, count * 4, NO_LIMIT)
                out += count * 4
            else:
                (<uint32_t*>out)[0] = block.miss(word[:size] if tag else self.context + word[:size])
                out += 4
            probe = cache_copy_quick(probe + 1, probes + words, &out)
        draft.used = out - draft.data
        return 0

    cdef bint has_context(self, const uint8_t* text, size_t size) noexcept:
        """A first word cannot start like a context and its word, since it would have been cut between the two."""
        cdef size_t length = len(self.context)
        return size > length and memcmp(text, <char*>self.context, length) == 0 and self.starts_word[text[length]]

    cdef int ask_library(self, dict misses) except -1:
        """Fill `answers` with the ids of the missing words, and put these into the cache."""
        cdef size_t* starts = <size_t*>self.answer_starts.reserve((len(misses) + 1) * sizeof(size_t))
        cdef size_t number = 0, count, index, skipped
        cdef uint32_t* ids
        cdef bytes text
        cdef list row, rows = self.library([text.decode() for text in misses])
        cdef bint is_first
        starts[0] = 0
        for text, row in zip(misses, rows, strict=True):
            is_first = len(self.context) and not self.has_context(text, len(text))
            skipped = 0 if is_first else min(self.context_ids, <size_t>len(row))
            count = len(row) - skipped
            ids = <uint32_t*>self.answers.reserve((starts[number] + count) * 4) + starts[number]
            for index in range(count):
                ids[index] = row[skipped + index]
            if len(text) <= LONG_WORD:
                self.remember(text, is_first, ids, count)
            starts[number + 1] = starts[number] + count
            number += 1
        return 0

    cdef int remember(self, bytes text, bint is_first, const uint32_t* ids, size_t count) except -1:
        cdef uint8_t word[LONG_WORD + PADDING]
        cdef uint32_t bounds[2]
        cdef Probe probe
        cdef WordCache* cache = &self.cache.words
        cdef size_t start = 0 if is_first else len(self.context), size = len(text) - start
        memcpy(word, <char*>text + start, size)
        bounds[0], bounds[1] = 0, size
        cache_locate(cache, word, bounds, 1, PART_TAG if is_first else 0, &probe)
        cache_find(cache, &probe, word, size)
        cache_store(cache, &probe, word, size, <const uint8_t*>ids, count * 4, NO_LIMIT)
        return 0

    cdef int settle(self, Block block) except -1:
        """Turn the draft into ids of their final width."""
        self.ask_library(block.misses)
        cdef const uint32_t* draft = <uint32_t*>block.draft.data
        cdef const size_t* starts = <size_t*>self.answer_starts.data
        cdef size_t size = block.draft.used // 4, done = 0, position, number
        for position in range(size):
            if draft[position] >= DOCUMENT_END:
                self.deliver(draft + done, position - done, block.ids)
                done = position + 1
                if draft[position] == DOCUMENT_END:
                    block.end_row(block.ids.used // self.width)
                else:
                    number = draft[position] - FIRST_MISS
                    self.deliver(
                        <uint32_t*>self.answers.data + starts[number], starts[number + 1] - starts[number], block.ids
                    )
        if done < size:
            self.deliver(draft + done, size - done, block.ids)
        block.draft.used = block.missing_bytes = 0
        block.misses.clear()
        return 0

    cdef int deliver(self, const uint32_t* ids, size_t count, Buffer out) except -1:
        cdef uint8_t* end = out.reserve(out.used + count * self.width) + out.used
        cdef size_t index
        if self.width == 4:
            memcpy(end, ids, count * 4)
        else:
            for index in range(count):
                (<uint16_t*>end)[index] = <uint16_t>ids[index]
        out.used += count * self.width
        return 0
