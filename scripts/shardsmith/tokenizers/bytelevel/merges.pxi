# BPE on bytes: merge the pair of the best rank, the leftmost of equals, until none is left.

cdef enum:
    RANK_BITS = 24
    NO_RANK = (1 << RANK_BITS) - 1
    FEW_SYMBOLS = 64  # up to here a scan for the best pair beats a heap


cdef struct Symbol:
    uint32_t id
    uint32_t rank  # of merging with the next symbol
    int32_t previous, next


cdef struct Few:  # a word of at most FEW_SYMBOLS bytes, while it is merged
    size_t size, latest  # the second is the index of the symbol that was made last
    uint32_t ids[FEW_SYMBOLS + 2]  # the word is at 1 to `size`, between two symbols that never merge
    uint32_t order[FEW_SYMBOLS + 2]  # the rank of merging with the next symbol, then the index
    uint8_t after[FEW_SYMBOLS + 2]
    uint8_t before[FEW_SYMBOLS + 2]


cdef inline size_t list_ids(const Few* few, uint32_t* out) noexcept:
    """`out` may be the word's own `ids`."""
    cdef size_t index = 1, count = 0
    while index <= few.size:
        out[count] = few.ids[index]
        count += 1
        index = few.after[index]
    return count


@cython.final
cdef class Merges(Merger):
    # A hash table whose slots hold the left id, the right id and the rank, all inverted so that a free one is 0.
    cdef uint64_t* slots
    cdef size_t mask
    cdef int shift
    # A bit for each pair's hash, 16 to a slot. It answers for most absent pairs, so the table can be small and full.
    cdef uint8_t* present
    cdef uint32_t* merged  # the id that each rank gives
    cdef uint32_t byte_ids[256]
    cdef uint32_t byte_ranks[1 << 16]  # the first round of look-ups, by two bytes of text
    cdef uint8_t parts[1 << 16]  # by two bytes of text: whether no token spans them
    cdef Buffer marks, ranks, symbols, heap

    def __cinit__(self, Vocabulary vocabulary, const uint32_t[:, ::1] merges, bint ids_are_ranks):
        cdef size_t count = merges.shape[0], row
        cdef int bits = max(4, (5 * int(count) // 4).bit_length())
        cdef uint32_t rank
        cdef uint64_t pair, mark
        if count >= NO_RANK or merges.shape[1] != 3:
            raise ValueError("the merges have the wrong shape")
        self.mask, self.shift = (<size_t>1 << bits) - 1, 64 - bits
        self.slots = <uint64_t*>map_table((self.mask + 1) * sizeof(uint64_t))
        if self.slots == NULL:
            raise MemoryError
        self.marks, self.ranks, self.symbols, self.heap = Buffer(), Buffer(), Buffer(), Buffer()
        self.present = <uint8_t*>memset(self.marks.reserve(2 * self.mask + 2), 0, 2 * self.mask + 2)
        self.merged = <uint32_t*>self.ranks.reserve((vocabulary.count if ids_are_ranks else count) * sizeof(uint32_t))
        for row in range(count):
            if max(merges[row, 0], merges[row, 1], merges[row, 2]) >= vocabulary.count:
                raise ValueError("a merge has an id that the vocabulary lacks")
            if row + 16 < count:
                pair = <uint64_t>merges[row + 16, 0] << ID_BITS | merges[row + 16, 1]
                prefetch(self.slots + (scramble(pair) >> self.shift))
            pair = <uint64_t>merges[row, 0] << ID_BITS | merges[row, 1]
            rank = merges[row, 2] if ids_are_ranks else <uint32_t>row
            self.slot_for(pair)[0] = ~(pair << RANK_BITS | rank)
            mark = scramble(pair) >> self.shift - 4
            self.present[mark // 8] |= 1 << mark % 8
            self.merged[rank] = merges[row, 2]
        self.survey(vocabulary)

    def __dealloc__(self):
        unmap_table(self.slots, (self.mask + 1) * sizeof(uint64_t))

    cdef void survey(self, Vocabulary vocabulary) noexcept:
        """Fill the tables that are read by bytes."""
        cdef uint32_t id
        cdef size_t first, second, position
        for first in range(256):
            self.byte_ids[first] = NO_ID
        for id in range(vocabulary.count):
            if vocabulary.size(id) == 1:
                self.byte_ids[vocabulary.start(id)[0]] = id
        for second in range(256):
            for first in range(256):
                self.byte_ranks[first | second << 8] = self.rank_of(self.byte_ids[first], self.byte_ids[second])
                # The bytes on either side of a dropped one can merge.
                self.parts[first | second << 8] = self.byte_ids[first] != NO_ID and self.byte_ids[second] != NO_ID
        for id in range(vocabulary.count):
            for position in range(1, vocabulary.size(id)):
                self.parts[load16(vocabulary.start(id) + position - 1)] = False

    cdef inline uint64_t* slot_for(self, uint64_t pair) noexcept:
        """The pair's slot, or the free one where it would go."""
        cdef size_t index = scramble(pair) >> self.shift
        while (~self.slots[index] >> RANK_BITS != pair) & (self.slots[index] != 0):
            index = (index + 1) & self.mask
        return &self.slots[index]

    cdef inline void look_ahead(self, uint32_t left, uint32_t right) noexcept:
        cdef uint64_t hash = scramble(<uint64_t>left << ID_BITS | right)
        prefetch(self.present + (hash >> self.shift - 4) // 8)
        prefetch(self.slots + (hash >> self.shift))

    cdef inline uint32_t rank_of(self, uint32_t left, uint32_t right) noexcept:
        cdef uint64_t pair = <uint64_t>left << ID_BITS | right, mark = scramble(pair) >> self.shift - 4
        cdef uint32_t rank
        if not self.present[mark // 8] >> mark % 8 & 1:
            return NO_RANK
        rank = ~self.slot_for(pair)[0] & NO_RANK
        prefetch(self.merged + rank)
        return rank

    cdef inline bint drops_none(self, const uint8_t* word, size_t size) noexcept:
        cdef size_t index
        cdef bint has_all = True
        for index in range(size):
            has_all &= self.byte_ids[word[index]] != NO_ID
        return has_all

    cdef Py_ssize_t encode(self, const uint8_t* word, size_t size, uint32_t* ids) except -1:
        """Reads a byte past the word."""
        cdef Kept kept
        cdef Few few
        if not self.drops_none(word, size):
            self.merge_window(word, size, size, ids, &kept)
            return kept.count
        if size > FEW_SYMBOLS:
            return self.merge_long(word, size, ids)
        self.start(&few, word, size)
        while self.join_best(&few):
            self.rank_neighbours(&few)
        return list_ids(&few, ids)

    cdef inline void start(self, Few* few, const uint8_t* word, size_t size) noexcept:
        """For a word that drops no byte. Reads a byte past it."""
        cdef size_t index
        for index in range(1, size + 1):
            few.ids[index], few.after[index], few.before[index] = self.byte_ids[word[index - 1]], index + 1, index - 1
            few.order[index] = self.byte_ranks[load16(word + index - 1)] << 8 | index
        few.ids[0] = few.ids[size + 1] = NO_ID
        few.size = size

    cdef inline bint join_best(self, Few* few) noexcept:
        """Merge the best pair, if there is one, and start to fetch what `rank_neighbours` must then look up."""
        cdef uint32_t none = <uint32_t>NO_RANK << 8, best = none, id
        cdef size_t index, right
        for index in range(1, few.size):
            best = min(best, few.order[index])
        if best == none:
            return False
        index, id = best & 0xFF, self.merged[best >> 8]
        few.order[few.after[index]] = none
        right = few.after[few.after[index]]
        few.ids[index], few.after[index], few.before[right], few.latest = id, right, index, index
        self.look_ahead(id, few.ids[right])
        self.look_ahead(few.ids[few.before[index]], id)
        return True

    cdef inline void rank_neighbours(self, Few* few) noexcept:
        cdef size_t index = few.latest, left = few.before[index]
        few.order[index] = self.rank_of(few.ids[index], few.ids[few.after[index]]) << 8 | index
        few.order[left] = self.rank_of(few.ids[left], few.ids[index]) << 8 | left

    cdef int merge_window(self, const uint8_t* word, size_t size, size_t before, uint32_t* out, Kept* kept) except -1:
        # A merge takes one item and adds at most two. Items whose rank is out of date are passed over.
        cdef Symbol* symbols = <Symbol*>self.symbols.reserve((size + 1) * sizeof(Symbol))
        cdef uint64_t* heap = <uint64_t*>self.heap.reserve(2 * size * sizeof(uint64_t))
        cdef uint64_t item
        cdef size_t position, items = 0, written = 0
        cdef int32_t index, gone, count = 0
        for position in range(size):
            symbols[count] = Symbol(self.byte_ids[word[position]], NO_RANK, count - 1, count + 1)
            count += symbols[count].id != NO_ID
        symbols[count] = Symbol(NO_ID, NO_RANK, count - 1, count + 1)
        for index in range(count - 1):
            items = self.offer(symbols, index, heap, items)
        while items:
            item = heap_pop(heap, items)
            items -= 1
            index = <int32_t>item
            if symbols[index].rank == item >> 32:
                gone = symbols[index].next
                symbols[index].id, symbols[index].next = self.merged[item >> 32], symbols[gone].next
                symbols[symbols[gone].next].previous, symbols[gone].rank = index, NO_RANK
                items = self.offer(symbols, index, heap, items)
                if symbols[index].previous >= 0:
                    items = self.offer(symbols, symbols[index].previous, heap, items)
        index = 0
        while index < count and <size_t>index < before:
            out[written] = symbols[index].id
            written += 1
            index = symbols[index].next
        kept[0] = Kept(index, written, symbols[0].id, symbols[index].id)
        return 0

    cdef inline size_t offer(self, Symbol* symbols, int32_t index, uint64_t* heap, size_t items) noexcept:
        symbols[index].rank = self.rank_of(symbols[index].id, symbols[symbols[index].next].id)
        if symbols[index].rank == NO_RANK:
            return items
        heap_push(heap, items, <uint64_t>symbols[index].rank << 32 | <uint32_t>index)
        return items + 1
