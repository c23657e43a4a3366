# Finds a token's id by its bytes.

cdef enum:
    ID_BITS = 20
    NO_ID = (1 << ID_BITS) - 1


cdef inline uint64_t hash_bytes(const uint8_t* text, size_t size) noexcept:
    cdef uint64_t hash = size, last = 0
    cdef size_t index
    while size >= 8:
        hash = scramble(hash ^ hash >> 32 ^ load64(text))
        text += 8
        size -= 8
    for index in range(size):
        last = last << 8 | text[index]
    return scramble(scramble(hash ^ hash >> 32) ^ last)


@cython.final
cdef class Vocabulary:
    """`tokens` has a row of bytes for each id. Tokens can be found only after `index`."""

    cdef const uint8_t[::1] text
    cdef const int64_t[::1] offsets
    cdef uint32_t count
    cdef Buffer table
    cdef uint32_t* slots  # some bits of the hash, then the id plus one; 0 while free
    cdef int shift

    def __cinit__(self, tokens):
        self.text, self.offsets = tokens.values, tokens.offsets
        check_offsets(self.offsets, self.text.shape[0])
        if self.offsets.shape[0] > NO_ID + 1:
            raise ValueError("there are too many tokens")
        self.count = self.offsets.shape[0] - 1

    cdef inline const uint8_t* start(self, uint32_t id) noexcept:
        return &self.text[0] + self.offsets[id]

    cdef inline size_t size(self, uint32_t id) noexcept:
        return self.offsets[id + 1] - self.offsets[id]

    cdef int index(self) except -1:
        cdef int bits = max(4, (2 * int(self.count)).bit_length())
        cdef uint32_t id
        cdef uint64_t hash
        cdef size_t slot
        self.table, self.shift = Buffer(), 64 - bits
        self.slots = <uint32_t*>memset(self.table.reserve(<size_t>4 << bits), 0, <size_t>4 << bits)
        for id in range(self.count):
            if self.size(id):
                hash = hash_bytes(self.start(id), self.size(id))
                slot = hash >> self.shift
                while self.slots[slot]:
                    slot = (slot + 1) & (~0ULL >> self.shift)
                self.slots[slot] = <uint32_t>(hash >> 8) & ~<uint32_t>NO_ID | id + 1
        return 0

    cdef inline uint32_t find(self, const uint8_t* word, size_t size) noexcept:
        """The id, or NO_ID."""
        cdef uint64_t hash = hash_bytes(word, size)
        cdef size_t slot = hash >> self.shift
        cdef uint32_t id
        while self.slots[slot]:
            if (self.slots[slot] ^ <uint32_t>(hash >> 8)) >> ID_BITS == 0:
                id = (self.slots[slot] & NO_ID) - 1
                if self.size(id) == size and memcmp(self.start(id), word, size) == 0:
                    return id
            slot = (slot + 1) & (~0ULL >> self.shift)
        return NO_ID
