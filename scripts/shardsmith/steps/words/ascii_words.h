/* Hashes the words of ASCII text a word at a time. The hashes are those that _words.pyx gets a byte at a time. */
#pragma once
#include "vectors.h"

typedef struct {
    uint64_t pairs[1 << 15]; /* the hash of two letters, by their bytes. The first or both may be 0, for no letter */
    uint64_t square;         /* what two more letters multiply a hash by */
} AsciiHashes;

/* The hash goes on with eight bytes. */
INLINE uint64_t with_letters(const AsciiHashes *hashes, uint64_t hash, uint64_t bytes) {
    for (int shift = 0; shift < 64; shift += 16) hash = hash * hashes->square + hashes->pairs[bytes >> shift & 0xFFFF];
    return hash;
}

INLINE size_t hash_words_with(
    Between between, const AsciiHashes *hashes, const uint8_t *text, size_t size, uint64_t **out
) {
    size_t at = 0;
    uint64_t *next = *out;
    while (at + WINDOW + 8 <= size && !(load64(text + at) & 0x8080808080808080)) {
        const uint8_t *window = text + at;
        uint64_t letters = between(window, 0x20, 'a', 'z') | between(window, 0, '0', '9');
        uint64_t others = between(window, 0, 0x80, 0xFF), before = (others - 1) & ~others;
        uint64_t starts = letters & ~(letters << 1) & before, ends = ~letters & letters << 1 & before;
        for (; ends; starts &= starts - 1, ends &= ends - 1) {
            unsigned start = __builtin_ctzll(starts), end = __builtin_ctzll(ends), head = (end - start - 1) % 8 + 1;
            uint64_t hash = with_letters(hashes, 0, load64(window + start) << (64 - 8 * head));
            for (start += head; start < end; start += 8) hash = with_letters(hashes, hash, load64(window + start));
            *next++ = hash;
        }
        size_t done = starts | others ? __builtin_ctzll(starts | others) : WINDOW;
        at += done;
        if (others || !done) break;
    }
    *out = next;
    return at;
}

AVX2 static size_t hash_words_avx2(const AsciiHashes *hashes, const uint8_t *text, size_t size, uint64_t **out) {
    return hash_words_with(between_avx2, hashes, text, size, out);
}

/* Start between words, add hashes at `*out`, and return how many bytes were read. It stops between words too: near the
   end of the text, before a character beyond ASCII, or before a word that fills a window. */
static size_t hash_words(const AsciiHashes *hashes, const uint8_t *text, size_t size, uint64_t **out) {
    if (has_avx2()) return hash_words_avx2(hashes, text, size, out);
    return hash_words_with(between_portable, hashes, text, size, out);
}
