# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True
"""Pillow's bicubic filter, in loops that the compiler turns into vector code.

Pillow resizes a pixel at a time, which takes longer than decoding and encoding together. Here each new row is a
weighted sum of whole rows, and the image is transposed in between so that the same loop serves for its columns.
"""

from libc.math cimport fabs, lround
from libc.stdint cimport int16_t, int32_t, uint8_t, uint32_t
from libc.stdlib cimport free, malloc

cdef enum:
    BITS = 14  # of a weight, after the point
    STRETCH = 1024  # bytes of a row that are summed at a time
    TILE = 16


def bicubic(const uint8_t[::1] pixels, size, new_size, extent):
    cdef Py_ssize_t width = size[0], height = size[1], new_width = new_size[0], new_height = new_size[1]
    if len(pixels) != 4 * width * height or not (0 < new_width <= width and 0 < new_height <= height):
        raise ValueError("the sizes do not fit the pixels")
    if not (0 < extent[0] <= width and 0 < extent[1] <= height):
        raise ValueError("the extent is not within the image")
    cdef uint8_t[::1] one = bytearray(4 * width * new_height), other = bytearray(4 * width * new_height)
    result = bytearray(4 * new_width * new_height)
    cdef uint8_t[::1] last = result
    shrink_rows(&pixels[0], &one[0], 4 * width, height, new_height, extent[1])
    transpose(<uint32_t*>&one[0], <uint32_t*>&other[0], width, new_height)
    shrink_rows(&other[0], &one[0], 4 * new_height, width, new_width, extent[0])
    transpose(<uint32_t*>&one[0], <uint32_t*>&last[0], new_height, new_width)
    return result


cdef inline double cubic(double distance) noexcept:
    cdef double x = fabs(distance)
    return (1.5 * x - 2.5) * x * x + 1 if x < 1 else ((2.5 - 0.5 * x) * x - 4) * x + 2 if x < 2 else 0


cdef int shrink_rows(
    const uint8_t* given, uint8_t* made, Py_ssize_t length, Py_ssize_t rows, Py_ssize_t new_rows, double extent
) except -1:
    cdef double step = extent / new_rows, scale = max(step, 1.0), centre, total, so_far
    cdef Py_ssize_t row, first, count, tap
    cdef long spent
    cdef int16_t* weights = <int16_t*>malloc((rows + 1) * sizeof(int16_t))
    if not weights:
        raise MemoryError
    for row in range(new_rows):
        centre = (row + 0.5) * step
        first = max(0, <Py_ssize_t>(centre - 2 * scale + 0.5))
        count = min(rows, <Py_ssize_t>(centre + 2 * scale + 0.5)) - first
        total, so_far, spent = 0, 0, 0
        for tap in range(count):
            total += cubic((first + tap + 0.5 - centre) / scale)
        for tap in range(count):  # Their running sum is rounded, so that the weights add up to exactly one.
            so_far += cubic((first + tap + 0.5 - centre) / scale)
            weights[tap] = lround(so_far / total * (1 << BITS)) - spent
            spent += weights[tap]
        weighted_sum(given + first * length, made + row * length, length, weights, count)
    free(weights)
    return 0


cdef void weighted_sum(
    const uint8_t* rows, uint8_t* made, Py_ssize_t length, const int16_t* weights, Py_ssize_t count
) noexcept:
    cdef int32_t sums[STRETCH]
    cdef Py_ssize_t start = 0, size, tap, place
    cdef const uint8_t* row
    cdef int16_t weight, value
    while start < length:
        size = min(<Py_ssize_t>STRETCH, length - start)
        for place in range(size):
            sums[place] = 1 << (BITS - 1)
        for tap in range(count):
            row, weight = rows + tap * length + start, weights[tap]
            for place in range(size):
                sums[place] += <int16_t>row[place] * weight
        for place in range(size):
            value = sums[place] >> BITS
            value = 0 if value < 0 else value
            made[start + place] = 255 if value > 255 else value
        start += size


cdef void transpose(const uint32_t* given, uint32_t* made, Py_ssize_t width, Py_ssize_t height) noexcept:
    cdef Py_ssize_t top = 0, x, y
    while top < height:
        for x in range(width):
            for y in range(top, min(top + TILE, height)):
                made[x * height + y] = given[y * width + x]
        top += TILE
