# A bounded cache of words and their ids: a direct-mapped table, and a pool for what does not fit an entry.

cdef enum:
    SHORT_WORD = 15  # bytes that an entry holds itself
    LONG_WORD = 128  # longer words are not worth keeping
    INLINE_IDS = 3


cdef struct Key:
    uint64_t low  # a short word's bytes, or a long one's hash
    uint64_t high  # ends with the word's size


cdef struct Entry:
    Key key
    uint32_t ids[INLINE_IDS]  # or, in the first, where the pool has the ids and after them a long word's bytes
    uint16_t count
    uint16_t half_limit  # unigram: the ids hold while the running score is within twice this of zero


cdef Key KEY_MASKS[SHORT_WORD + 1]
for _size in range(SHORT_WORD + 1):
    memset(&KEY_MASKS[_size], 0xFF, _size)


cdef inline Key key_of(const uint8_t* word, size_t size) noexcept:
    """Reads up to 16 bytes past the word."""
    cdef Key key
    cdef size_t position = 0
    if size <= SHORT_WORD:
        key.low = load64(word) & KEY_MASKS[size].low
        key.high = load64(word + 8) & KEY_MASKS[size].high | <uint64_t>size << 56
    else:
        size = min(size, <size_t>LONG_WORD + 1)
        key.low, key.high = load64(word + size - 8), <uint64_t>size << 56
        while position + 8 < size:
            key.low = scramble(key.low ^ key.low >> 32) + load64(word + position)
            position += 8
    return key


@cython.final
cdef class Cache:
    cdef Entry* entries
    cdef uint32_t* pool
    cdef size_t entry_count, pool_size, pool_used
    cdef int shift
    cdef uint32_t filler  # stands in an entry's unused ids

    def __cinit__(self, int bits, uint32_t filler):
        if not 1 <= bits <= 28:
            raise ValueError("the cache takes 1 to 28 bits")
        self.entry_count, self.shift, self.filler = <size_t>1 << bits, 64 - bits, filler
        self.pool_size = 4 * self.entry_count + 4 * LONG_WORD
        self.entries = <Entry*>map_table(self.entry_count * sizeof(Entry))
        self.pool = <uint32_t*>map_table(self.pool_size * sizeof(uint32_t))
        if self.entries == NULL or self.pool == NULL:
            raise MemoryError

    def __dealloc__(self):
        unmap_table(self.entries, self.entry_count * sizeof(Entry))
        unmap_table(self.pool, self.pool_size * sizeof(uint32_t))

    cdef inline Entry* entry_for(self, Key key) noexcept:
        cdef uint64_t mixed = scramble(key.low)
        return &self.entries[scramble(mixed ^ mixed >> 32 ^ key.high) >> self.shift]

    cdef inline const uint32_t* ids_in(self, Entry* entry, const uint8_t* word, size_t size) noexcept:
        """The ids in an entry that has the word's key, or NULL if it belongs to another long word."""
        if size <= SHORT_WORD:
            return &entry.ids[0] if entry.count <= INLINE_IDS else self.pool + entry.ids[0]
        if memcmp(self.pool + entry.ids[0] + entry.count, word, size) == 0:
            return self.pool + entry.ids[0]
        return NULL

    cdef void store(
        self, Entry* entry, Key key, const uint8_t* word, size_t size, const uint32_t* ids, size_t count, float limit
    ) noexcept:
        cdef size_t index, room
        if size > LONG_WORD or limit < 2:
            return
        if size <= SHORT_WORD and count <= INLINE_IDS:
            for index in range(<size_t>INLINE_IDS):
                entry.ids[index] = ids[index] if index < count else self.filler
        else:
            room = count + ((size + 3) // 4 if size > SHORT_WORD else 0)
            if self.pool_used + room > self.pool_size:
                memset(self.entries, 0, self.entry_count * sizeof(Entry))
                self.pool_used = 0
            entry.ids[0] = <uint32_t>self.pool_used
            memcpy(self.pool + self.pool_used, ids, count * sizeof(uint32_t))
            if size > SHORT_WORD:
                memcpy(self.pool + self.pool_used + count, word, size)
            self.pool_used += room
        entry.key, entry.count, entry.half_limit = key, <uint16_t>count, <uint16_t>(limit / 2)
