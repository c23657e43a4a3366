# Buffers and hash tables.

cimport cython
from cpython.buffer cimport PyBuffer_FillInfo
from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.stdlib cimport free, realloc
from libc.string cimport memcmp, memcpy, memmove, memset, strlen

cdef extern from "machine.h" nogil:
    void prefetch(const void* address)
    uint64_t load64(const uint8_t* bytes)
    uint16_t load16(const uint8_t* bytes)
    size_t spare_room(size_t size)
    void* map_table(size_t size)
    void unmap_table(void* table, size_t size)


cdef inline uint64_t scramble(uint64_t key) noexcept:
    """A hash whose high bits are the good ones."""
    return key * 0x9E3779B97F4A7C15ULL


cdef inline int check_offsets(const int64_t[::1] offsets, Py_ssize_t size) except -1:
    cdef Py_ssize_t index
    if offsets.shape[0] == 0:
        raise ValueError("the offsets need an item per row, and one more")
    for index in range(offsets.shape[0] - 1):
        if not 0 <= offsets[index] <= offsets[index + 1] <= size:
            raise ValueError("the offsets point outside the text")
    return 0


@cython.final
cdef class Buffer:
    """Memory that grows. Python sees its first `used` bytes."""

    cdef uint8_t* data
    cdef size_t capacity, used

    cdef inline uint8_t* reserve(self, size_t size) except NULL:
        if size >= self.capacity:
            self.grow(size + spare_room(size))
        return self.data

    cdef int grow(self, size_t capacity) except -1:
        cdef void* data = realloc(self.data, capacity)
        if data == NULL:
            raise MemoryError
        self.data, self.capacity = <uint8_t*>data, capacity
        return 0

    cdef void release_if_large(self) noexcept:
        """For scratch space that one huge word has made grow."""
        if self.capacity > 16 << 20:
            free(self.data)
            self.data, self.capacity, self.used = NULL, 0, 0

    def __getbuffer__(self, Py_buffer* view, int flags):
        PyBuffer_FillInfo(view, self, self.reserve(self.used), self.used, 0, flags)

    def __dealloc__(self):
        free(self.data)


cdef struct Slot:
    uint64_t key  # 0 while free
    int32_t id
    uint32_t rank


@cython.final
cdef class PairMap:
    """A hash table from two numbers to a slot, for at most `count` keys. Slots never move."""

    cdef Slot* slots
    cdef size_t mask
    cdef int shift

    def __cinit__(self, size_t count):
        cdef int bits = 4
        while (<size_t>1 << bits) < 2 * count:
            bits += 1
        self.mask, self.shift = (<size_t>1 << bits) - 1, 64 - bits
        self.slots = <Slot*>map_table((self.mask + 1) * sizeof(Slot))
        if self.slots == NULL:
            raise MemoryError

    def __dealloc__(self):
        unmap_table(self.slots, (self.mask + 1) * sizeof(Slot))

    cdef inline Slot* find(self, uint32_t left, uint32_t right) noexcept:
        """The pair's slot, or the free one where it would go."""
        cdef uint64_t key = ~(<uint64_t>left << 32 | right)
        cdef size_t index = scramble(key) >> self.shift
        while self.slots[index].key != key and self.slots[index].key != 0:
            index = (index + 1) & self.mask
        return &self.slots[index]

    cdef Slot* add(self, uint32_t left, uint32_t right) noexcept:
        cdef Slot* slot = self.find(left, right)
        if slot.key == 0:
            slot.key, slot.id = ~(<uint64_t>left << 32 | right), -1
        return slot
