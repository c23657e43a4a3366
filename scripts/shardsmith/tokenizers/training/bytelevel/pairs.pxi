# A hash table of the pairs of tokens that stand, or once stood, side by side.

cdef struct Pair:
    int64_t count
    uint32_t left
    uint32_t right
    uint32_t start  # of its list of places, some of which may no longer hold it
    uint32_t places  # 0 while the slot is free


@cython.final
cdef class Pairs:
    cdef Pair* slots
    cdef size_t mask, used
    cdef int shift

    def __cinit__(self):
        self.rebuild()

    def __dealloc__(self):
        unmap_table(self.slots, (self.mask + 1) * sizeof(Pair))

    cdef inline size_t home(self, uint32_t left, uint32_t right) noexcept:
        cdef uint64_t mixed = scramble(<uint64_t>left << 32 | right)
        return scramble(mixed ^ mixed >> 32) >> self.shift

    cdef inline void fetch(self, uint32_t left, uint32_t right) noexcept:
        prefetch(&self.slots[self.home(left, right)])

    cdef inline Pair* find(self, uint32_t left, uint32_t right) noexcept:
        """The pair's slot, or a free one with a count of 0. Valid until the next `add`."""
        cdef size_t index = self.home(left, right)
        while self.slots[index].places and (self.slots[index].left != left or self.slots[index].right != right):
            index = (index + 1) & self.mask
        return &self.slots[index]

    cdef inline int add(self, Pair pair) except -1:
        self.find(pair.left, pair.right)[0] = pair
        self.used += 1
        if self.used > self.mask // 8 * 5:
            self.rebuild()
        return 0

    cdef int rebuild(self) except -1:
        """Make room, and forget the pairs that stand nowhere any more."""
        cdef Pair* old = self.slots
        cdef size_t old_size = self.mask + 1 if old else 0, index, alive = 0
        cdef int bits = 10
        cdef Pair* slots
        for index in range(old_size):
            alive += old[index].count != 0
        while (<size_t>1 << bits) < alive * 5 // 2:
            bits += 1
        slots = <Pair*>map_table(sizeof(Pair) << bits)
        if slots == NULL:
            raise MemoryError
        self.slots, self.mask, self.shift, self.used = slots, (<size_t>1 << bits) - 1, 64 - bits, alive
        for index in range(old_size):
            if old[index].count:
                self.find(old[index].left, old[index].right)[0] = old[index]
        unmap_table(old, old_size * sizeof(Pair))
        return 0
