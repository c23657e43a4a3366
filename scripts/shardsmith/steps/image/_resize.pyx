# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True
"""Pillow's bicubic filter, in vector code. Pillow's own loop takes longer than decoding and encoding together."""

from cpython.bytes cimport PyBytes_AsString, PyBytes_FromStringAndSize
from libc.math cimport fabs, floor
from libc.stdint cimport int16_t, uint8_t

cdef extern from "resize.h":
    enum:
        WEIGHT_BITS
        STRETCH

    ctypedef struct Taps:
        Py_ssize_t first, count
        int16_t* weights

    void resample(const uint8_t*, Py_ssize_t, const Taps*, Py_ssize_t, const Taps*, Py_ssize_t, uint8_t*, uint8_t*)


def bicubic(bytes pixels not None, size, new_size, extent):
    cdef Py_ssize_t width = size[0], height = size[1], new_width = new_size[0], new_height = new_size[1]
    if len(pixels) != 4 * width * height or not (0 < new_width <= width and 0 < new_height <= height):
        raise ValueError("the sizes do not fit the pixels")
    if not (0 < extent[0] <= width and 0 < extent[1] <= height):
        raise ValueError("the extent is not within the image")
    cdef uint8_t[::1] rows = taps_of(height, new_height, extent[1]), columns = taps_of(width, new_width, extent[0])
    cdef uint8_t[::1] strip = bytearray(STRETCH * width)
    result = PyBytes_FromStringAndSize(NULL, 4 * new_width * new_height)
    cdef uint8_t* made = <uint8_t*>PyBytes_AsString(result)
    resample(pixels, width, <Taps*>&rows[0], new_height, <Taps*>&columns[0], new_width, &strip[0], made)
    return result


cdef inline double cubic(double distance) noexcept:
    cdef double x = fabs(distance)
    return (1.5 * x - 2.5) * x * x + 1 if x < 1 else ((2.5 - 0.5 * x) * x - 4) * x + 2 if x < 2 else 0


cdef uint8_t[::1] taps_of(Py_ssize_t count, Py_ssize_t new_count, double extent):
    """Return the memory of a `Taps` for each new row or column, which is followed by their weights."""
    cdef double step = extent / new_count, scale = max(step, 1.0), centre, total, so_far
    cdef Py_ssize_t most = <Py_ssize_t>(4 * scale) + 2, line, first, stop, place, spent
    cdef uint8_t[::1] memory = bytearray(new_count * (sizeof(Taps) + most * sizeof(int16_t)))
    cdef Taps* taps = <Taps*>&memory[0]
    cdef int16_t* weights = <int16_t*>(taps + new_count)
    for line in range(new_count):
        centre = (line + 0.5) * step
        first, stop = max(0, <Py_ssize_t>(centre - 2 * scale + 0.5)), min(count, <Py_ssize_t>(centre + 2 * scale + 0.5))
        taps[line].first, taps[line].count, taps[line].weights = first, stop - first, weights
        total, so_far, spent = 0, 0, 0
        for place in range(first, stop):
            total += cubic((place + 0.5 - centre) / scale)
        for place in range(first, stop):  # Their running sum is rounded, so that the weights add up to exactly one.
            so_far += cubic((place + 0.5 - centre) / scale)
            weights[0] = <Py_ssize_t>floor(so_far / total * (1 << WEIGHT_BITS) + 0.5) - spent
            spent += weights[0]
            weights += 1
    return memory
