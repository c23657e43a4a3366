/* Resamples pixels of four bytes, a strip of rows at a time, in loops that the compiler turns into vector code.
 *
 * A row of the strip is a weighted sum of whole rows of the image. The strip is then transposed, so that the same loop
 * serves for its columns. All sums are of integers, so every processor gives the same pixels.
 */

#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum { WEIGHT_BITS = 14, STRIP = 16, STRETCH = 4 * STRIP };

/* One new row or column: the sum of `count` old ones from `first` on. */
typedef struct {
    ptrdiff_t first, count;
    int16_t *weights;
} Taps;

#define INLINED static inline __attribute__((always_inline))

INLINED void weighted_sum(const uint8_t *given, ptrdiff_t stride, Taps taps, uint8_t *restrict made, int size) {
    int32_t sums[STRETCH];
    for (int place = 0; place < size; place++) sums[place] = 1 << (WEIGHT_BITS - 1);
    for (ptrdiff_t tap = 0; tap < taps.count; tap++) {
        const uint8_t *line = given + (taps.first + tap) * stride;
        for (int place = 0; place < size; place++) sums[place] += (int16_t)line[place] * taps.weights[tap];
    }
    for (int place = 0; place < size; place++) {
        int16_t value = sums[place] >> WEIGHT_BITS;
        value = value < 0 ? 0 : value;
        made[place] = value > 255 ? 255 : value;
    }
}

/* `strip` has room for STRIP rows of the image. It holds the pixels of each column side by side. */
INLINED void resample_strips(const uint8_t *given, ptrdiff_t width, const Taps *rows, ptrdiff_t new_height,
                             const Taps *columns, ptrdiff_t new_width, uint8_t *strip, uint8_t *made) {
    uint8_t pixels[STRETCH];
    for (ptrdiff_t top = 0; top < new_height; top += STRIP) {
        ptrdiff_t height = new_height - top < STRIP ? new_height - top : STRIP;
        for (ptrdiff_t y = 0; y < height; y++) {
            ptrdiff_t left = 0;
            for (; left + STRIP <= width; left += STRIP) {
                weighted_sum(given + 4 * left, 4 * width, rows[top + y], pixels, STRETCH);
                for (int x = 0; x < STRIP; x++) memcpy(strip + (left + x) * STRETCH + 4 * y, pixels + 4 * x, 4);
            }
            weighted_sum(given + 4 * left, 4 * width, rows[top + y], pixels, 4 * (width - left));
            for (int x = 0; x < width - left; x++) memcpy(strip + (left + x) * STRETCH + 4 * y, pixels + 4 * x, 4);
        }
        for (ptrdiff_t x = 0; x < new_width; x++) {
            weighted_sum(strip, STRETCH, columns[x], pixels, STRETCH);
            for (ptrdiff_t y = 0; y < height; y++) memcpy(made + 4 * ((top + y) * new_width + x), pixels + 4 * y, 4);
        }
    }
}

#ifdef __x86_64__
__attribute__((target("avx2"))) static void resample_with_avx2(const uint8_t *given, ptrdiff_t width, const Taps *rows,
                                                               ptrdiff_t new_height, const Taps *columns,
                                                               ptrdiff_t new_width, uint8_t *strip, uint8_t *made) {
    resample_strips(given, width, rows, new_height, columns, new_width, strip, made);
}
#endif

static void resample(const uint8_t *given, ptrdiff_t width, const Taps *rows, ptrdiff_t new_height, const Taps *columns,
                     ptrdiff_t new_width, uint8_t *strip, uint8_t *made) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2")) {
        resample_with_avx2(given, width, rows, new_height, columns, new_width, strip, made);
        return;
    }
#endif
    resample_strips(given, width, rows, new_height, columns, new_width, strip, made);
}
