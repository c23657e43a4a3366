# What a character outside the vocabulary becomes.


@cython.final
cdef class Unknown:
    cdef uint32_t id
    cdef bint as_bytes
    cdef uint32_t byte_ids[256]

    def __cinit__(self, model):
        self.id, self.as_bytes = model.unknown_id, bool(model.byte_ids)
        if self.as_bytes:
            self.byte_ids = model.byte_ids

    cdef inline size_t spell(self, const uint8_t* character, size_t length, uint32_t* ids) noexcept:
        """Write its ids, at most three for each byte, and return their number."""
        cdef size_t index
        if not self.as_bytes:
            ids[0] = self.id
            return 1
        if character[0] == SPACE:
            character, length = b"\xe2\x96\x81", 3
        for index in range(length):
            ids[index] = self.byte_ids[character[index]]
        return length
