/* The fast way through nine chunks in ten: ASCII letters, perhaps with a comma or a full stop, between spaces. */
#pragma once
#include "scanning.h"

/* The arrays have an item for each word, and one for the end. */
typedef struct {
    uint8_t *joined;             /* all words, with nothing between them */
    uint32_t *bytes_before;      /* where a word starts in `joined` */
    uint32_t *characters_before; /* the same, in characters */
    uint16_t *kinds;             /* all that any character of a word has */
    size_t count;
} Words;

/* The kinds of a word of letters at 'a', and those of the two marks. */
static uint16_t PLAIN_KINDS[256];

/* Two bits for each hash of letters: whether they may be an exception of english.py, alone or before a mark. */
enum { ALONE = 1, BEFORE_MARK = 2 };
static uint64_t NOT_PLAIN[1024];

INLINE uint64_t not_plain_bit(const uint8_t *letters, size_t size) {
    return ((load64(letters) & FIRST_BYTES[size]) * 0x9E3779B97F4A7C15 >> 48) & ~(uint64_t)1;
}

static void set_not_plain(const uint8_t *letters, size_t size, uint64_t where) {
    uint64_t bit = not_plain_bit(letters, size);
    NOT_PLAIN[bit / 64] |= where << bit % 64;
}

INLINE int may_be_not_plain(const uint8_t *letters, size_t size, uint64_t has_mark) {
    uint64_t bit = not_plain_bit(letters, size);
    return (NOT_PLAIN[bit / 64] >> bit % 64 & (ALONE + has_mark * BEFORE_MARK)) != 0;
}

/* Adds words up to the first chunk that is not plain, and returns its start, or `stop`. `at` is not within a chunk. */
INLINE const uint8_t *add_plain_words_with(Between between, Words *target, const uint8_t *at, const uint8_t *stop) {
    Words words = *target;
    uint32_t bytes = words.bytes_before[words.count];
    const uint32_t surplus = bytes - words.characters_before[words.count];
    while (at < stop) {
        uint64_t filled = ~equal_to(between, at, ' ') & within_text(stop - at);
        uint64_t letters = between(at, 0x20, 'a', 'z') & filled;
        /* A full stop after a capital may belong to an abbreviation. A comma and a full stop differ in one bit. */
        uint64_t marks = between(at, 2, '.', '.') & filled & between(at, 0, 'a', 'z') << 1 & ~filled >> 1;
        /* The window's last chunk may go on, so it is left for the next window. */
        uint64_t others = (filled & ~letters & ~marks) | (filled & (uint64_t)1 << 63);
        uint64_t gaps = ~filled & (others - 1) & ~others;
        if (!gaps) break;
        int plain_size = WINDOW - __builtin_clzll(gaps);
        letters &= ~(uint64_t)0 >> (WINDOW - plain_size);
        uint64_t starts = letters & ~(letters << 1), ends = ~letters & letters << 1;
        for (; starts; starts &= starts - 1, ends &= ends - 1) {
            size_t start = __builtin_ctzll(starts), end = __builtin_ctzll(ends), size = end - start;
            uint64_t has_mark = marks >> end & 1;
            if (__builtin_expect(may_be_not_plain(at + start, size, has_mark), 0)) {
                at += start;
                goto done;
            }
            memcpy(words.joined + bytes, at + start, 16);
            if (__builtin_expect(size >= 16, 0)) memcpy(words.joined + bytes, at + start, WINDOW);
            /* The mark is written whether it is there or not, which spares a branch. */
            bytes += size;
            words.kinds[words.count] = PLAIN_KINDS['a'];
            words.kinds[words.count + 1] = PLAIN_KINDS[at[end]];
            words.bytes_before[words.count + 1] = bytes;
            words.bytes_before[words.count + 2] = bytes + 1;
            words.characters_before[words.count + 1] = bytes - surplus;
            words.characters_before[words.count + 2] = bytes - surplus + 1;
            bytes += has_mark;
            words.count += 1 + has_mark;
        }
        at += plain_size;
        if (others << 1) break;
    }
done:
    target->count = words.count;
    return at < stop ? at : stop;
}
FOR_EACH_PROCESSOR(const uint8_t *, add_plain_words, (Words *words, const uint8_t *at, const uint8_t *stop),
                   words, at, stop)

/* The bytes before the next space, or WINDOW if there are more. */
INLINE size_t size_to_space_with(Between between, const uint8_t *at, const uint8_t *stop) {
    uint64_t gaps = equal_to(between, at, ' ') | ~within_text(stop - at);
    return gaps ? __builtin_ctzll(gaps) : WINDOW;
}
FOR_EACH_PROCESSOR(size_t, size_to_space, (const uint8_t *at, const uint8_t *stop), at, stop)
