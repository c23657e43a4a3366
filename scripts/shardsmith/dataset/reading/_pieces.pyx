# cython: language_level=3, boundscheck=False, wraparound=False, initializedcheck=False, auto_pickle=False
"""Joins ranges of several buffers without holding the GIL, so that the threads that read ahead can go on."""

cimport cython
from cpython.bytearray cimport PyByteArray_AsString, PyByteArray_FromStringAndSize
from cpython.mem cimport PyMem_Free, PyMem_Malloc
from libc.stdint cimport int64_t
from libc.string cimport memcpy

cdef enum:
    WORTH_RELEASING = 1 << 14


cdef struct Source:
    const unsigned char* start
    Py_ssize_t size


@cython.final
cdef class Pieces:
    cdef Source* sources
    cdef list held

    def __cinit__(self, list buffers):
        cdef const unsigned char[::1] content
        self.held = []
        self.sources = <Source*>PyMem_Malloc(len(buffers) * sizeof(Source))
        if not self.sources:
            raise MemoryError
        for buffer in buffers:
            content = buffer
            self.sources[len(self.held)].start = &content[0]
            self.sources[len(self.held)].size = content.shape[0]
            self.held.append(content)

    def __dealloc__(self):
        PyMem_Free(self.sources)

    def join(self, const int64_t[::1] which, const int64_t[::1] starts, const int64_t[::1] stops):
        cdef Py_ssize_t index, room, size = 0, count = len(self.held)
        if not which.shape[0] == starts.shape[0] == stops.shape[0]:
            raise ValueError("each piece needs a buffer, a start and a stop")
        for index in range(which.shape[0]):
            room = self.sources[which[index]].size if 0 <= which[index] < count else -1
            if not 0 <= starts[index] <= stops[index] <= room:
                raise ValueError("a piece lies outside its buffer")
            size += stops[index] - starts[index]
        joined = PyByteArray_FromStringAndSize(NULL, size)
        cdef char* target = PyByteArray_AsString(joined)
        if size < WORTH_RELEASING:
            self.copy(target, which, starts, stops)
        else:
            with nogil:
                self.copy(target, which, starts, stops)
        return joined

    cdef void copy(
        self, char* target, const int64_t[::1] which, const int64_t[::1] starts, const int64_t[::1] stops
    ) noexcept nogil:
        cdef Py_ssize_t index, size
        for index in range(which.shape[0]):
            size = stops[index] - starts[index]
            if size:
                memcpy(target, self.sources[which[index]].start + starts[index], size)
                target += size
