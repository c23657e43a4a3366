/* Validates UTF-8 sixteen bytes at a time. The compiler turns `Bytes` into SSE2 or NEON, which every node has. */
#pragma once
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "The first byte of a vector has to be its lowest. Arrow does the work on other machines."
#endif

enum { WIDTH = 16, LOOK_BACK = 3, LISTED = 256 };
typedef uint8_t Bytes __attribute__((vector_size(WIDTH)));
typedef uint64_t Words __attribute__((vector_size(WIDTH)));

static inline Bytes load(const uint8_t *at) {
    Bytes bytes;
    memcpy(&bytes, at, WIDTH);
    return bytes;
}

static inline int any(Bytes bytes) { return (((Words)bytes)[0] | ((Words)bytes)[1]) != 0; }

/* Flags each byte that may not follow the three before it, by table 3-7 of the Unicode standard. */
static inline Bytes utf8_faults(const uint8_t *at) {
    Bytes byte = load(at), first = load(at - 1), second = load(at - 2), third = load(at - 3);
    return (Bytes)((((first >= 0xC0) | (second >= 0xE0) | (third >= 0xF0)) ^ ((byte & 0xC0) == 0x80))
                   | (byte >= 0xF5) | ((byte & 0xFE) == 0xC0)
                   | ((first == 0xE0) & (byte < 0xA0)) | ((first == 0xED) & (byte >= 0xA0))
                   | ((first == 0xF0) & (byte < 0x90)) | ((first == 0xF4) & (byte >= 0x90)));
}

/* The same near either end of the text, which is taken to lie between zeros. */
static inline Bytes utf8_faults_at_edge(const uint8_t *text, size_t size, size_t at) {
    uint8_t padded[LOOK_BACK + WIDTH] = {0};
    size_t before = at ? LOOK_BACK : 0, after = size - at < WIDTH ? size - at : WIDTH;
    memcpy(padded + LOOK_BACK - before, text + at - before, before + after);
    return utf8_faults(padded + LOOK_BACK);
}

static int is_valid_utf8(const uint8_t *text, size_t size) {
    if (!size) return 1;
    Bytes faults = utf8_faults_at_edge(text, size, 0);
    size_t at = WIDTH;
    while (at + 2 * WIDTH <= size) {
        /* The places that are not ASCII are listed first, since a branch on that is often mispredicted in prose. */
        const uint8_t *listed[LISTED];
        size_t count = 0;
        for (int turn = 0; turn < LISTED && at + 2 * WIDTH <= size; turn++, at += 2 * WIDTH) {
            const uint8_t *run = listed[count] = text + at;
            count += any((load(run - LOOK_BACK) | load(run) | load(run + WIDTH)) & 0x80);
        }
        for (size_t index = 0; index < count; index++)
            faults |= utf8_faults(listed[index]) | utf8_faults(listed[index] + WIDTH);
    }
    for (; at <= size; at += WIDTH) faults |= utf8_faults_at_edge(text, size, at);
    return !any(faults);
}
