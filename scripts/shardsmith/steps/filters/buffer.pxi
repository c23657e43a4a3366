# Memory that is kept from one document to the next.

@cython.final
cdef class Buffer:
    cdef void *data
    cdef size_t size

    def __dealloc__(self):
        free(self.data)

    cdef inline void *reserve(self, size_t size) except NULL:
        """Keeps the content. PADDING bytes more may be read and written."""
        return self.data if size < self.size else self.grow(size)

    cdef void *grow(self, size_t size) except NULL:
        size = max(size + 1, self.size + self.size // 2)
        cdef void *moved = realloc(self.data, size + PADDING)
        if not moved:
            raise MemoryError
        self.data, self.size = moved, size
        return moved

    cdef void *zeros(self, size_t size) except NULL:
        return memset(self.reserve(size), 0, size)
