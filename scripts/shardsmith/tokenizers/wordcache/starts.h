/* Finds the bytes that may start a word, a window at a time. */
#pragma once
#include "vectors.h"

typedef struct {
    uint8_t lows[256], highs[256];
    int count;
} Ranges;

/* No range goes on from ASCII to the other bytes, so none is too wide for a signed comparison. */
static void ranges_of(const uint8_t *is_member, Ranges *ranges) {
    ranges->count = 0;
    for (int byte = 0; byte < 256; byte++) {
        if (!is_member[byte]) continue;
        if (byte == 0 || !is_member[byte - 1] || byte == 0x80) ranges->lows[ranges->count++] = byte;
        ranges->highs[ranges->count - 1] = byte;
    }
}

/* Write the positions from 1 on whose bytes are in the ranges, and return their number.
 * Reads WINDOW bytes past `size`, and `starts` needs room for `size` + WINDOW items. */
INLINE size_t find_starts(const Ranges *ranges, const uint8_t *text, size_t size, uint32_t *starts, Between between) {
    uint32_t *out = starts;
    for (size_t base = 1; base < size; base += WINDOW) {
        uint64_t found = 0;
        for (int range = 0; range < ranges->count; range++)
            found |= between(text + base, 0, ranges->lows[range], ranges->highs[range]);
        out = list_bits(found & within_text(size - base), (uint32_t)base, out);
    }
    return out - starts;
}

static size_t find_starts_portable(const Ranges *ranges, const uint8_t *text, size_t size, uint32_t *starts) {
    return find_starts(ranges, text, size, starts, between_portable);
}

AVX2 static size_t find_starts_avx2(const Ranges *ranges, const uint8_t *text, size_t size, uint32_t *starts) {
    return find_starts(ranges, text, size, starts, between_avx2);
}
