/* Bit masks of 64 bytes at a time. Code that uses them is compiled twice: for any processor, and for AVX2. */
#pragma once
#include "machine.h"

enum { WINDOW = 64 };

/* A bit for each of the WINDOW bytes at `at` that, with the bits of `fold` set, lies from `low` to `high`. */
typedef uint64_t (*Between)(const uint8_t *at, uint8_t fold, uint8_t low, uint8_t high);

/* The compiler turns these types into the vectors that every processor of its target has, such as SSE2 or NEON. */
typedef uint8_t Bytes16 __attribute__((vector_size(16)));
typedef uint64_t Halves __attribute__((vector_size(16)));
typedef uint32_t Positions __attribute__((vector_size(32)));

static inline uint64_t between_portable(const uint8_t *at, uint8_t fold, uint8_t low, uint8_t high) {
    const Bytes16 weights = {1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128};
    const uint64_t sum = 0x0101010101010101; /* multiplying by it adds up all bytes in the highest */
    uint64_t mask = 0;
    for (int offset = 0; offset < WINDOW; offset += 16) {
        Bytes16 bytes;
        memcpy(&bytes, at + offset, 16);
        Halves bits = (Halves)((Bytes16)((bytes | fold) - low <= (uint8_t)(high - low)) & weights);
        mask |= (bits[0] * sum >> 56 | bits[1] * sum >> 56 << 8) << offset;
    }
    return mask;
}

#ifdef __x86_64__
#include <immintrin.h>
#define AVX2 __attribute__((target("avx2,bmi,bmi2")))

static inline int has_avx2(void) {
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2");
}

AVX2 static inline uint64_t between_avx2(const uint8_t *at, uint8_t fold, uint8_t low, uint8_t high) {
    uint64_t mask = 0;
    for (int offset = 0; offset < WINDOW; offset += 32) {
        __m256i bytes = _mm256_or_si256(_mm256_loadu_si256((const __m256i *)(at + offset)), _mm256_set1_epi8(fold));
        if (low == high) {
            bytes = _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(low));
        } else if (low != 0x80 || high != 0xFF) { /* the comparison is signed, so `low` is moved to -128 */
            bytes = _mm256_add_epi8(bytes, _mm256_set1_epi8((char)(0x80 - low)));
            bytes = _mm256_cmpgt_epi8(_mm256_set1_epi8((char)(high - low - 127)), bytes);
        }
        mask |= (uint64_t)(uint32_t)_mm256_movemask_epi8(bytes) << offset;
    }
    return mask;
}
#else
#define AVX2
#define between_avx2 between_portable
static inline int has_avx2(void) { return 0; }
#endif

/* A bit for each byte of a window that lies within the `left` bytes that remain of a text. */
INLINE uint64_t within_text(size_t left) { return (left < WINDOW ? (uint64_t)1 << left : 0) - 1; }

static Positions BITS_OF[256];
static uint8_t BIT_COUNTS[256];

__attribute__((constructor)) static void tabulate_bits(void) {
    for (int byte = 0; byte < 256; byte++)
        for (int bit = 0; bit < 8; bit++)
            if (byte >> bit & 1) BITS_OF[byte][BIT_COUNTS[byte]++] = bit;
}

/* Write `base` plus the index of each bit that is set, and return the end. Up to WINDOW items are overwritten. */
INLINE uint32_t *list_bits(uint64_t mask, uint32_t base, uint32_t *out) {
    Positions bases = {base, base, base, base, base, base, base, base};
    for (int shift = 0; shift < WINDOW; shift += 8, bases += 8) {
        uint8_t byte = mask >> shift;
        Positions positions = BITS_OF[byte] + bases;
        memcpy(out, &positions, sizeof positions);
        out += BIT_COUNTS[byte];
    }
    return out;
}
