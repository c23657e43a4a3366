/* Searches that take a window of bytes at a time. A text must be followed by PADDING bytes that may be read. */
#pragma once
#include "vectors.h"

enum { PADDING = 2 * WINDOW };

static int uses_avx2;

/* Defines the function `name`, which runs `name_with` as compiled for this processor. */
#define FOR_EACH_PROCESSOR(type, name, parameters, ...)                                          \
    static type name##_portable parameters { return name##_with(between_portable, __VA_ARGS__); } \
    AVX2 static type name##_avx2 parameters { return name##_with(between_avx2, __VA_ARGS__); }    \
    static inline type name parameters { return uses_avx2 ? name##_avx2(__VA_ARGS__) : name##_portable(__VA_ARGS__); }

INLINE uint64_t equal_to(Between between, const uint8_t *at, uint8_t byte) { return between(at, 0, byte, byte); }

/* The place of the lowest bit in the window at `at`, or `stop` if that comes first. */
INLINE const uint8_t *first_place(uint64_t found, const uint8_t *at, const uint8_t *stop) {
    at += __builtin_ctzll(found);
    return at < stop ? at : stop;
}

/* Counts the bytes that equal `byte` once the bits of `fold` are set. */
INLINE size_t count_bytes_with(Between between, const uint8_t *at, const uint8_t *stop, uint8_t fold, uint8_t byte) {
    size_t count = 0;
    for (; stop - at >= WINDOW; at += WINDOW) count += __builtin_popcountll(between(at, fold, byte, byte));
    return count + __builtin_popcountll(between(at, fold, byte, byte) & within_text(stop - at));
}
FOR_EACH_PROCESSOR(size_t, count_bytes, (const uint8_t *at, const uint8_t *stop, uint8_t fold, uint8_t byte),
                   at, stop, fold, byte)

/* Counts three bytes in a row as `str.count` does, without overlaps. */
INLINE size_t count_triples_with(Between between, const uint8_t *at, const uint8_t *stop, const char *triple) {
    const uint8_t first = triple[0], second = triple[1], third = triple[2];
    size_t count = 0;
    while (at < stop) {
        uint64_t found = equal_to(between, at, first) & equal_to(between, at + 1, second) &
                         equal_to(between, at + 2, third);
        if (!found) {
            at += WINDOW;
            continue;
        }
        at += __builtin_ctzll(found) + 3;
        count += at <= stop;
    }
    return count;
}
FOR_EACH_PROCESSOR(size_t, count_triples, (const uint8_t *at, const uint8_t *stop, const char *triple),
                   at, stop, triple)

/* Finds the next control character from the line feed on, or U+0085, U+2028 or U+2029. Most of them end a line. */
INLINE const uint8_t *find_control_with(Between between, const uint8_t *at, const uint8_t *stop) {
    for (; at < stop; at += WINDOW) {
        uint64_t found = between(at, 0, 0x0A, 0x1E) | (equal_to(between, at, 0xC2) & equal_to(between, at + 1, 0x85)) |
                         (equal_to(between, at, 0xE2) & between(at + 2, 1, 0xA9, 0xA9));
        if (found) return first_place(found, at, stop);
    }
    return stop;
}
FOR_EACH_PROCESSOR(const uint8_t *, find_control, (const uint8_t *at, const uint8_t *stop), at, stop)

INLINE uint8_t spells(const uint8_t *at, const char *letters) {
    return -((at[0] | 0x20) == letters[0]) & -((at[1] | 0x20) == letters[1]) & -((at[2] | 0x20) == letters[2]);
}

/* False only if a line has no [ or {, and none of the PHRASES of c4.pxi. Each of them holds one of these triples. */
INLINE int may_offend_c4_with(Between between, const uint8_t *at, const uint8_t *stop) {
    for (; at < stop; at += WINDOW) {
        uint8_t hints[WINDOW];
        for (int place = 0; place < WINDOW; place++) /* The compiler turns this loop into vector instructions. */
            hints[place] = -((at[place] | 0x20) == '{') | spells(at + place, "psu") | spells(at + place, "jav") |
                           spells(at + place, "f u") | spells(at + place, "vac") | spells(at + place, "coo");
        if (between(hints, 0, 0x80, 0xFF) & within_text(stop - at)) return 1;
    }
    return 0;
}
FOR_EACH_PROCESSOR(int, may_offend_c4, (const uint8_t *at, const uint8_t *stop), at, stop)

/* FIRST_BYTES[n] keeps the first n of eight bytes. */
static uint64_t FIRST_BYTES[WINDOW + 1];

__attribute__((constructor)) static void tabulate_first_bytes(void) {
    for (int size = 0; size <= WINDOW; size++) memset(&FIRST_BYTES[size], 0xFF, size < 8 ? size : 8);
}

/* Up to eight bytes, as a number. */
INLINE uint64_t head_of(const uint8_t *at, size_t size) { return load64(at) & FIRST_BYTES[size < 8 ? size : 8]; }
