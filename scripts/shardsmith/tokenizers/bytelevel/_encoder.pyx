# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
# cython: auto_pickle=False
"""The compiled byte-level BPE encoder: cut out added tokens, split into words, look each up, merge the misses.

A word that misses is cut into parts between two bytes that no token spans. No merge crosses such a
place, so the parts can be encoded alone, and they recur even in scripts whose words do not.
"""

from libc.stdlib cimport calloc
from libc.string cimport memchr

include "../kernel/memory.pxi"
include "../kernel/cache.pxi"
include "../kernel/heap.pxi"
include "../kernel/long_words.pxi"
include "splitter.pxi"
include "added.pxi"
include "vocabulary.pxi"
include "merges.pxi"
include "waiting.pxi"
include "nfc.pxi"

cdef enum:
    CHUNK = 1 << 13  # bytes of a document in hand at a time, so that they stay in the processor's cache
    PADDING = 32  # readable bytes after the chunk
    LONGEST_CHUNK = 1 << 30
    ALWAYS_VALID = 2  # the least limit that the cache accepts; only unigram models look at it


@cython.final
cdef class Encoder:
    """Not for two threads at once. `model` is a `model.Model`; the cache has 2**cache_bits entries."""

    cdef Splitter splitter
    cdef Merges merges
    cdef Vocabulary whole_words  # with `ignore_merges`
    cdef Cache cache
    cdef NfcCheck nfc
    cdef tuple added  # an AddedTokens for each round of seeking them
    cdef object reference
    cdef bint prefix_space
    cdef size_t width
    cdef Buffer chunk, bounds, cuts, ids
    cdef WaitingWord waiting[MOST_WAITING]
    cdef size_t waiting_count
    # These hold during a call of `encode`.
    cdef Buffer output
    cdef int64_t* lengths  # of each document, in ids
    cdef Py_ssize_t document
    cdef size_t inserted  # the bytes that waiting words have added to the output

    def __cinit__(self, model, reference, int width, int cache_bits, bint portable):
        cdef Vocabulary vocabulary = Vocabulary(model.tokens)
        if width not in (2, 4):
            raise ValueError("ids are 2 or 4 bytes wide")
        self.splitter, self.cache = Splitter(model.split, model.classes, portable), Cache(cache_bits, 0)
        self.merges = Merges(vocabulary, model.merges, model.ids_are_ranks)
        if model.ignore_merges:
            vocabulary.index()
            self.whole_words = vocabulary
        self.nfc = NfcCheck() if model.is_nfc else None
        self.added = tuple([AddedTokens(list(tokens), self.splitter) for tokens in model.added if tokens])
        self.reference, self.prefix_space, self.width = reference, model.prefix_space, width
        self.chunk, self.bounds, self.cuts, self.ids = Buffer(), Buffer(), Buffer(), Buffer()

    def encode(self, const uint8_t[::1] text, const int64_t[::1] offsets, int64_t[::1] id_offsets):
        """Return the ids of the documents `text[offsets[i]:offsets[i + 1]]`, and fill in where each one's start."""
        cdef Buffer out = Buffer()
        cdef Py_ssize_t index
        cdef size_t before
        cdef uint8_t* end
        check_offsets(offsets, text.shape[0])
        if offsets.shape[0] != id_offsets.shape[0]:
            raise ValueError("both offsets need an item per document, and one more")
        out.reserve(text.shape[0] // 3 * self.width)
        id_offsets[:] = 0
        self.output, self.lengths, self.waiting_count, self.inserted = out, &id_offsets[0] + 1, 0, 0
        for index in range(offsets.shape[0] - 1):
            if offsets[index] < offsets[index + 1]:
                self.document, before = index, out.used - self.inserted
                self.encode_document(&text[offsets[index]], offsets[index + 1] - offsets[index], out)
                self.lengths[index] += (out.used - self.inserted - before) // self.width
        end = self.insert_waiting(out.reserve(out.used + WAITING_BYTES) + out.used)
        out.used, self.output = end - out.data, None
        for index in range(offsets.shape[0] - 1):
            id_offsets[index + 1] += id_offsets[index]
        for scratch in self.chunk, self.bounds, self.cuts, self.ids:
            (<Buffer>scratch).release_if_large()
        return memoryview(out)

    cdef int encode_document(self, const uint8_t* text, size_t size, Buffer out) except -1:
        cdef const uint32_t[::1] ids
        if self.nfc is None or self.nfc.is_stable(text, text + size):
            return self.encode_around_added(text, text + size, 0, out)
        ids = self.reference(text[:size].decode()).astype("uint32")
        return self.deliver(&ids[0], ids.shape[0], out)

    cdef int encode_around_added(self, const uint8_t* at, const uint8_t* end, Py_ssize_t round, Buffer out) except -1:
        cdef Match match
        if round == len(self.added):
            return self.encode_plain(at, end, out)
        while at < end:
            match = (<AddedTokens>self.added[round]).find(at, end)
            if match.start > at:
                self.encode_around_added(at, match.start, round + 1, out)
            if match.start < end:
                self.deliver(&match.id, 1, out)
            at = match.end
        return 0

    cdef int encode_plain(self, const uint8_t* at, const uint8_t* end, Buffer out) except -1:
        """Encode a text that is not empty and has no added token."""
        cdef size_t held = self.prefix_space and at[0] != b" ", step, line, words, settled
        cdef uint8_t* chunk = self.chunk.reserve(1)
        cdef uint8_t* cursor
        cdef uint32_t* bounds
        chunk[0] = b" "
        while at < end:
            # A word longer than a chunk doubles the step, so that scanning it again stays linear.
            step = min(max(<size_t>CHUNK, held), <size_t>(end - at))
            if held > LONGEST_CHUNK:
                raise OverflowError("a word is longer than 1 GiB")
            chunk = self.chunk.reserve(held + step + PADDING)
            memcpy(chunk + held, at, step)
            at += step
            held += step
            for line in range(min(step, <size_t>CHUNK) // 64):  # What follows is the next chunk, or the next document.
                prefetch(at + 64 * line)
            memset(chunk + held, 0, PADDING)
            bounds = <uint32_t*>self.bounds.reserve((held + 1) * sizeof(uint32_t))
            bounds[0] = 0
            words = self.splitter.split(chunk, held, at == end, bounds + 1)
            settled = bounds[words]
            cursor = out.reserve(out.used + settled * self.width + WAITING_BYTES + OVERRUN) + out.used
            out.used = self.encode_all(chunk, bounds, words, False, cursor) - out.data
            held -= settled
            memmove(chunk, chunk + settled, held)
        return 0

    cdef uint8_t* encode_all(
        self, const uint8_t* text, const uint32_t* bounds, size_t count, bint are_parts, uint8_t* out
    ) except NULL:
        """Write the ids of the words, or of the parts of one, that lie between the bounds. Return their end."""
        cdef Probe probes[BATCH]
        cdef Probe* probe
        cdef WordCache* cache = &self.cache.words
        cdef size_t batch, size
        cdef const uint8_t* word
        cdef const uint8_t* found
        while count:
            batch = min(count, <size_t>BATCH)
            if are_parts and self.whole_words is not None:  # the same bytes may have other ids as a word
                cache_locate(cache, text, bounds, batch, PART_TAG, probes)
            else:
                cache_locate(cache, text, bounds, batch, 0, probes)
            probe = cache_copy_quick(probes, probes + batch, &out)
            while probe < probes + batch:
                word, size = text + bounds[probe - probes], bounds[probe - probes + 1] - bounds[probe - probes]
                found = cache_find(cache, probe, word, size)
                if found:
                    memcpy(out, found, probe.home.size)
                    out += probe.home.size
                elif are_parts:
                    out = self.keep(probe, word, size, out, self.merge(word, size, out))
                else:
                    out = self.encode_word(probe, word, size, out)
                probe = cache_copy_quick(probe + 1, probes + batch, &out)
            bounds += batch
            count -= batch
        return out

    cdef uint8_t* encode_word(self, const Probe* probe, const uint8_t* word, size_t size, uint8_t* out) except NULL:
        """For a word that the cache lacks. Return where the output then ends."""
        cdef uint32_t id = NO_ID if self.whole_words is None else self.whole_words.find(word, size)
        cdef const uint8_t* parts = self.merges.parts
        cdef size_t position, count = 1
        cdef uint32_t* cuts
        cdef WaitingWord* waiting
        if id != NO_ID:
            return self.keep(probe, word, size, out, self.write(&id, 1, out))
        cuts = <uint32_t*>self.cuts.reserve((size + 1) * sizeof(uint32_t))
        for position in range(1, size):
            cuts[count] = <uint32_t>position
            count += parts[load16(word + position - 1)]
        cuts[0], cuts[count] = 0, <uint32_t>size
        if count > 1:
            return self.keep(probe, word, size, out, self.encode_all(word, cuts, count, True, out))
        if size > FEW_SYMBOLS or not self.merges.drops_none(word, size):
            return self.keep(probe, word, size, out, self.merge(word, size, out))
        waiting = &self.waiting[self.waiting_count]
        waiting.place, waiting.document, waiting.probe = out - self.output.data, self.document, probe[0]
        memcpy(waiting.text, word, size)
        self.merges.start(&waiting.symbols, word, size)
        self.waiting_count += 1
        return self.insert_waiting(out) if self.waiting_count == MOST_WAITING else out

    cdef uint8_t* insert_waiting(self, uint8_t* end) noexcept:
        """Merge the waiting words, and put their ids into the output, which ends at `end`. Return its new end."""
        cdef WaitingWord* word
        cdef size_t index, added = 0, shift
        cdef uint8_t* stop = end
        cdef uint8_t* place
        cdef uint8_t* after
        merge_together(self.merges, self.waiting, self.waiting_count)
        for index in range(self.waiting_count):
            word = &self.waiting[index]
            word.count = list_ids(&word.symbols, word.symbols.ids)
            self.lengths[word.document] += word.count
            added += word.count * self.width
        shift = added
        while self.waiting_count:
            self.waiting_count -= 1
            word = &self.waiting[self.waiting_count]
            place = self.output.data + word.place
            memmove(place + shift, place, stop - place)
            stop, shift = place, shift - word.count * self.width
            after = self.write(word.symbols.ids, word.count, place + shift)
            if not cache_find(&self.cache.words, &word.probe, word.text, word.symbols.size):  # It may wait twice.
                self.keep(&word.probe, word.text, word.symbols.size, place + shift, after)
        self.inserted += added
        return end + added

    cdef inline uint8_t* keep(
        self, const Probe* probe, const uint8_t* word, size_t size, const uint8_t* ids, uint8_t* end
    ) noexcept:
        """Store a word's ids in the cache, and return their end."""
        cache_store(&self.cache.words, probe, word, size, ids, end - ids, ALWAYS_VALID)
        return end

    cdef uint8_t* merge(self, const uint8_t* word, size_t size, uint8_t* out) except NULL:
        cdef uint32_t* ids = <uint32_t*>self.ids.reserve(size * sizeof(uint32_t))
        return self.write(ids, self.merges.encode(word, size, ids), out)

    cdef inline uint8_t* write(self, const uint32_t* ids, size_t count, uint8_t* out) noexcept:
        """Write ids in their final width, and return their end."""
        cdef size_t index
        if self.width == 4:
            memcpy(out, ids, count * 4)
        else:
            for index in range(count):
                (<uint16_t*>out)[index] = <uint16_t>ids[index]
        return out + count * self.width

    cdef int deliver(self, const uint32_t* ids, size_t count, Buffer out) except -1:
        self.write(ids, count, out.reserve(out.used + count * self.width) + out.used)
        out.used += count * self.width
        return 0


def word_ends(Splitter splitter not None, bytes text not None, bint is_last=True):
    """What `Splitter.split` gives, as a buffer of uint32."""
    cdef Buffer ends = Buffer()
    cdef size_t size = len(text)
    if size >> 32:
        raise OverflowError("the text is longer than 4 GiB")
    ends.used = 4 * splitter.split(text, size, is_last, <uint32_t*>ends.reserve(4 * size))
    return memoryview(ends)
