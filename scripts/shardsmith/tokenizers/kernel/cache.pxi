# The word cache of cache.h, and the memory that it lives in.

cdef extern from "cache.h" nogil:
    enum:
        LONG_WORD
        MOST_BYTES
        WAYS
    const uint64_t PART_TAG

    ctypedef struct Entry:
        uint32_t ids[3]
        uint16_t size, half_limit

    ctypedef struct Probe:
        Entry* home

    ctypedef struct WordCache:
        Entry* entries
        uint8_t* pool
        uint64_t pool_size
        uint32_t filler
        unsigned shift

    void cache_locate(WordCache*, const uint8_t* text, const uint32_t* bounds, size_t count, uint64_t tag, Probe*)
    bint cache_is_quick(const Probe*)
    Probe* cache_copy_quick(Probe* first, const Probe* end, uint8_t** cursor)
    const uint8_t* cache_find(WordCache*, const Probe*, const uint8_t* word, size_t size)
    void cache_store(WordCache*, const Probe*, const uint8_t* word, size_t size, const uint8_t* ids, size_t, float limit)

cdef enum:
    BATCH = 256  # words whose entries are fetched together
    OVERRUN = 16  # bytes that `cache_copy_quick` may write after the ids


@cython.final
cdef class Cache:
    cdef WordCache words
    cdef size_t table_bytes, pool_bytes

    def __cinit__(self, int bits, uint32_t filler):
        if not 1 <= bits <= 28:
            raise ValueError("the cache takes 1 to 28 bits")
        self.words.shift, self.words.filler = 64 - bits, filler
        self.words.pool_size = <uint64_t>16 << bits
        self.table_bytes = max(<size_t>1 << bits, <size_t>WAYS) * sizeof(Entry)
        self.pool_bytes = self.words.pool_size + MOST_BYTES + LONG_WORD
        self.words.entries = <Entry*>map_table(self.table_bytes)
        self.words.pool = <uint8_t*>map_table(self.pool_bytes)
        if self.words.entries == NULL or self.words.pool == NULL:
            raise MemoryError

    def __dealloc__(self):
        unmap_table(self.words.entries, self.table_bytes)
        unmap_table(self.words.pool, self.pool_bytes)
