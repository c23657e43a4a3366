/* The SentencePiece encoder's two passes over the text, a window at a time. */
#pragma once
#include "vectors.h"

enum { STRIDE = WINDOW - 1 }; /* both passes look at pairs of bytes, so their windows overlap */
enum { MOST_EXCEPTIONS = 3 };

/* Printable ASCII, but for the exceptions, stays as it is when ASCII follows it. */
typedef struct {
    uint8_t exceptions[MOST_EXCEPTIONS];
    int squeeze; /* whether a space after another is dropped */
} PlainBytes;

/* Copy what normalising leaves alone at the start of the text, and return its size. `out` has room for `size`. */
INLINE size_t copy_plain(
    const PlainBytes *rules, const uint8_t *text, size_t size, uint64_t after_space, uint8_t *out, Between between
) {
    const PlainBytes plain = *rules;
    size_t done = 0;
    for (; done + WINDOW <= size; done += STRIDE) {
        const uint8_t *at = text + done;
        uint64_t blank = plain.squeeze ? between(at, 0, ' ', ' ') : 0;
        uint64_t stops = ~between(at, 0, ' ', '~') | between(at, 0, 0x80, 0xFF) >> 1 | (blank & (blank << 1 | after_space));
        for (int index = 0; index < MOST_EXCEPTIONS && plain.exceptions[index]; index++)
            stops |= between(at, 0, plain.exceptions[index], plain.exceptions[index]);
        memcpy(out + done, at, WINDOW);
        if (stops) return done + (stops << 1 ? __builtin_ctzll(stops) : STRIDE);
        after_space = blank >> (STRIDE - 1) & 1;
    }
    return done;
}

static size_t copy_plain_portable(const PlainBytes *rules, const uint8_t *text, size_t size, int after, uint8_t *out) {
    return copy_plain(rules, text, size, after, out, between_portable);
}

AVX2 static size_t copy_plain_avx2(const PlainBytes *rules, const uint8_t *text, size_t size, int after, uint8_t *out) {
    return copy_plain(rules, text, size, after, out, between_avx2);
}

enum { JOINED, CUT, ASK }; /* ASK: between wide characters, one byte of each says too little */
enum { FILTER_BITS = 20 };
enum { BLANK, LETTER, DIGIT, PUNCTUATION, CONTROL, KINDS }; /* of ASCII bytes */

typedef struct {
    uint8_t by_bytes[1 << 16];            /* by the bytes on either side */
    uint8_t wide[1 << (FILTER_BITS - 3)]; /* a bit for each hash that a piece has; a collision only costs a cut */
    /* All bits or none, by the kinds on either side: whether every such seam is a cut, and whether to look it up. */
    uint64_t always[KINDS][KINDS], sometimes[KINDS][KINDS];
} Seams;

/* A hash of the two bytes before a seam and the three after it. */
static inline uint32_t wide_pair(const uint8_t *seam) {
    return (load64(seam - 2) << 24) * 0x9E3779B97F4A7C15 >> (64 - FILTER_BITS);
}

INLINE void kinds_of(const uint8_t *at, uint64_t *kinds, Between between) {
    kinds[BLANK] = between(at, 0, ' ', ' ');
    kinds[LETTER] = between(at, 0x20, 'a', 'z');
    kinds[DIGIT] = between(at, 0, '0', '9');
    uint64_t visible = between(at, 0, '!', '~');
    kinds[PUNCTUATION] = visible & ~(kinds[LETTER] | kinds[DIGIT]);
    kinds[CONTROL] = ~(visible | kinds[BLANK] | between(at, 0, 0x80, 0xFF));
}

/* Fill `always` and `sometimes` from `by_bytes`. Rare cuts within a kind, as between q and z, are not worth seeking. */
static void summarise_seams(Seams *seams) {
    uint8_t bytes[128], kind_of[128];
    int found[KINDS][KINDS] = {{0}};
    uint64_t kinds[KINDS];
    for (int byte = 0; byte < 128; byte++) bytes[byte] = byte;
    for (int byte = 0; byte < 128; byte++) {
        kinds_of(bytes + byte / WINDOW * WINDOW, kinds, between_portable);
        for (int kind = 0; kind < KINDS; kind++)
            if (kinds[kind] >> byte % WINDOW & 1) kind_of[byte] = kind;
    }
    for (int left = 0; left < 128; left++)
        for (int right = 0; right < 128; right++)
            found[kind_of[left]][kind_of[right]] |= 1 << seams->by_bytes[left | right << 8];
    for (int left = 0; left < KINDS; left++)
        for (int right = 0; right < KINDS; right++) {
            seams->always[left][right] = -(uint64_t)(found[left][right] == 1 << CUT);
            seams->sometimes[left][right] = -(uint64_t)(found[left][right] == (1 << CUT | 1 << JOINED) && left != right);
        }
}

INLINE uint64_t is_cut(const Seams *seams, const uint8_t *text, size_t position) {
    uint8_t seam = seams->by_bytes[load16(text + position - 1)];
    if (seam != ASK) return seam;
    if (position < 2) return JOINED;
    uint32_t pair = wide_pair(text + position);
    return ~(seams->wide[pair >> 3] >> (pair & 7)) & 1;
}

/* Write where each word but the last ends, and return their number.
 * Reads WINDOW bytes past `size`, and `ends` needs room for `size` + WINDOW items. */
INLINE size_t cut_words(const Seams *seams, const uint8_t *text, size_t size, uint32_t *ends, Between between) {
    uint32_t *out = ends;
    for (size_t base = 0; base + 1 < size; base += STRIDE) {
        uint64_t kinds[KINDS], cuts = 0, wide = between(text + base, 0, 0x80, 0xFF);
        uint64_t unsure = between(text + base, 0, 0xC0, 0xFF) | (wide << 1 & ~wide);
        kinds_of(text + base, kinds, between);
        for (int left = 0; left < KINDS; left++)
            for (int right = 0; right < KINDS; right++) {
                uint64_t pairs = kinds[left] << 1 & kinds[right];
                cuts |= pairs & seams->always[left][right];
                if (left != right) unsure |= pairs & seams->sometimes[left][right];
            }
        uint64_t within = within_text(size - base) & ~(uint64_t)1; /* the first byte only starts a pair */
        for (unsure &= within; unsure; unsure &= unsure - 1)
            cuts |= is_cut(seams, text, base + __builtin_ctzll(unsure)) << __builtin_ctzll(unsure);
        out = list_bits(cuts & within, (uint32_t)base, out);
    }
    return out - ends;
}

static size_t cut_words_portable(const Seams *seams, const uint8_t *text, size_t size, uint32_t *ends) {
    return cut_words(seams, text, size, ends, between_portable);
}

AVX2 static size_t cut_words_avx2(const Seams *seams, const uint8_t *text, size_t size, uint32_t *ends) {
    return cut_words(seams, text, size, ends, between_avx2);
}
