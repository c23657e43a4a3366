# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
# cython: auto_pickle=False
"""The compiled byte-level BPE encoder: cut out added tokens, cut into pieces, look each up, merge the misses.

A piece is a word, or a part of one between two bytes that no token spans. No merge crosses such a
place, so the pieces can be encoded alone, and they recur even in scripts whose words do not.
"""

from libc.stdlib cimport calloc

include "../kernel/memory.pxi"
include "../kernel/cache.pxi"
include "../kernel/heap.pxi"
include "splitter.pxi"
include "added.pxi"
include "merges.pxi"
include "nfc.pxi"

cdef enum:
    CHUNK = 1 << 13  # bytes of a document in hand at a time, so that they stay in the processor's cache
    PADDING = 32  # readable bytes after the chunk
    BATCH = 128  # pieces whose cache entries are fetched together
    LONGEST_CHUNK = 1 << 30
    ALWAYS_VALID = 2  # the least limit that the cache accepts; only unigram models look at it


@cython.final
cdef class Encoder:
    """Not for two threads at once. `model` is a `model.Model`; the cache has 2**cache_bits entries."""

    cdef Splitter splitter
    cdef Merges merges
    cdef Cache cache
    cdef NfcCheck nfc
    cdef tuple added  # an AddedTokens for each round of seeking them
    cdef object reference
    cdef bint prefix_space
    cdef size_t width
    cdef Buffer chunk, bounds, word_starts, cuts, ids

    def __cinit__(self, model, reference, int width, int cache_bits):
        if width not in (2, 4):
            raise ValueError("ids are 2 or 4 bytes wide")
        self.splitter, self.merges, self.cache = Splitter(model.pattern), Merges(model), Cache(cache_bits, 0)
        self.nfc = NfcCheck() if model.is_nfc else None
        self.added = tuple([AddedTokens(tokens, self.splitter) for tokens in model.added if tokens])
        self.reference, self.prefix_space, self.width = reference, model.prefix_space, width
        self.chunk, self.bounds, self.word_starts = Buffer(), Buffer(), Buffer()
        self.cuts, self.ids = Buffer(), Buffer()

    def encode(self, const uint8_t[::1] text, const int64_t[::1] offsets, int64_t[::1] id_offsets):
        """Return the ids of the documents `text[offsets[i]:offsets[i + 1]]`, and fill in where each one's start."""
        cdef Buffer out = Buffer()
        cdef Py_ssize_t index
        if offsets.shape[0] != id_offsets.shape[0] or offsets.shape[0] == 0:
            raise ValueError("both offsets need an item per document, and one more")
        out.reserve(text.shape[0] // 3 * self.width)
        id_offsets[0] = 0
        for index in range(offsets.shape[0] - 1):
            if not 0 <= offsets[index] <= offsets[index + 1] <= text.shape[0]:
                raise ValueError("the offsets point outside the text")
            if offsets[index] < offsets[index + 1]:
                self.encode_document(&text[offsets[index]], offsets[index + 1] - offsets[index], out)
            id_offsets[index + 1] = out.used // self.width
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
        cdef size_t held = self.prefix_space and at[0] != b" ", step, words, settled
        cdef uint8_t* chunk = self.chunk.reserve(1)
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
            memset(chunk + held, 0, PADDING)
            bounds = <uint32_t*>self.bounds.reserve((held + 8) * sizeof(uint32_t))
            words = self.splitter.split(chunk, held, at == end, bounds)
            if words:
                settled = bounds[words - 1]
                self.encode_chunk(bounds, self.cut_pieces(bounds, words), out)
                held -= settled
                memmove(chunk, chunk + settled, held)
        return 0

    cdef Py_ssize_t cut_pieces(self, uint32_t* bounds, size_t words) except -1:
        """Turn the ends of the words into 0 and the ends of the pieces, and return how many pieces there are."""
        cdef size_t size = bounds[words - 1], index, byte
        cdef uint64_t eight
        cdef uint8_t* cuts = self.cuts.reserve(size + 8)
        cdef uint8_t* word_starts = self.word_starts.reserve(size + 8)
        cdef const uint8_t* text = self.chunk.data
        cdef const uint8_t* parts = self.merges.parts
        memset(word_starts, 0, size + 8)
        word_starts[0] = 1
        for index in range(words):
            word_starts[bounds[index]] = 1
        for index in range(0, size, 8):
            eight = load64(word_starts + index + 1)
            for byte in range(8):
                eight |= <uint64_t>parts[load16(text + index + byte)] << 8 * byte
            memcpy(cuts + index, &eight, 8)
        memset(cuts + size, 0, 8)
        bounds[0] = 0
        return split_positions(cuts, size, 1, bounds + 1)

    cdef int encode_chunk(self, const uint32_t* bounds, size_t pieces, Buffer out) except -1:
        cdef uint32_t* ids = <uint32_t*>self.ids.reserve((<size_t>bounds[pieces] + INLINE_IDS) * sizeof(uint32_t))
        cdef size_t first = 0, count = 0
        while first < pieces:
            count += self.encode_pieces(bounds + first, min(pieces - first, <size_t>BATCH), ids + count)
            first += BATCH
        return self.deliver(ids, count, out)

    cdef Py_ssize_t encode_pieces(self, const uint32_t* bounds, size_t pieces, uint32_t* ids) except -1:
        cdef Key keys[BATCH]
        cdef Entry* entries[BATCH]
        cdef const uint8_t* text = self.chunk.data
        cdef Cache cache = self.cache
        cdef size_t piece, size
        cdef uint32_t* out = ids
        cdef const uint32_t* found
        cdef Entry* entry
        for piece in range(pieces):
            keys[piece] = key_of(text + bounds[piece], bounds[piece + 1] - bounds[piece])
            entries[piece] = cache.entry_for(keys[piece])
            prefetch(entries[piece])
        for piece in range(pieces):
            entry, size = entries[piece], bounds[piece + 1] - bounds[piece]
            if entry.key.low == keys[piece].low and entry.key.high == keys[piece].high:
                if size <= SHORT_WORD and entry.count <= INLINE_IDS:  # no loop on a count that cannot be predicted
                    memcpy(out, entry.ids, sizeof(entry.ids))
                    out += entry.count
                    continue
                found = cache.ids_in(entry, text + bounds[piece], size)
                if found:
                    memcpy(out, found, entry.count * sizeof(uint32_t))
                    out += entry.count
                    continue
            out += self.encode_miss(bounds[piece], size, entry, keys[piece], out)
        return out - ids

    cdef Py_ssize_t encode_miss(self, size_t start, size_t size, Entry* entry, Key key, uint32_t* ids) except -1:
        cdef const uint8_t* piece = self.chunk.data + start
        cdef size_t count = self.merges.encode(piece, size, ids)
        cdef int64_t whole
        if self.merges.whole_words is not None:
            whole = self.merges.whole_id(piece, size)
            if whole >= 0 and (count != 1 or ids[0] != whole):
                # Merges miss this token, so the piece has one meaning as a word and another within one: not cached.
                if self.word_starts.data[start] and self.word_starts.data[start + size]:
                    ids[0], count = <uint32_t>whole, 1
                return count
        self.cache.store(entry, key, piece, size, ids, count, ALWAYS_VALID)
        return count

    cdef int deliver(self, const uint32_t* ids, size_t count, Buffer out) except -1:
        """Append ids in their final width."""
        cdef uint8_t* end = out.reserve(out.used + count * self.width) + out.used
        cdef size_t index
        if self.width == 4:
            memcpy(end, ids, count * 4)
        else:
            for index in range(count):
                (<uint16_t*>end)[index] = <uint16_t>ids[index]
        out.used += count * self.width
        return 0


def word_ends(str pattern, bytes text, bint is_last=True):
    """What `Splitter.split` gives, as a buffer of uint32."""
    cdef Buffer ends = Buffer()
    cdef size_t size = len(text)
    if size >> 32:
        raise OverflowError("the text is longer than 4 GiB")
    ends.used = 4 * Splitter(pattern).split(text, size, is_last, <uint32_t*>ends.reserve(4 * size))
    return memoryview(ends)
