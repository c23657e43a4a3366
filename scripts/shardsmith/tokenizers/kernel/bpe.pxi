# BPE on one word: merge the pair of the best rank, the leftmost of equals, until none is left.

cdef enum:
    NO_SYMBOL = 0x7FFFFFFF
    NO_RANK = 0xFFFFFF
    FEW_SYMBOLS = 48  # up to here a scan for the best pair beats a heap


cdef struct Symbol:
    uint32_t id
    uint32_t start  # in the word
    int32_t previous, next
    uint32_t rank  # of merging with the next symbol
    uint32_t merged  # the id that this would give


@cython.final
cdef class Bpe(Merger):
    cdef Trie characters, frozen  # user-defined symbols are frozen: they are in no merge
    cdef PairMap merges
    cdef Unknown unknown
    cdef uint32_t vocab_size  # ids from here on stand for characters that only occur within pieces
    cdef uint32_t ascii_ids[128]
    cdef Buffer symbols, heap

    def __cinit__(self, model):
        cdef dict mergeable = model.mergeable
        cdef const uint32_t[::1] ranks = model.ranks
        cdef Trie known = Trie(mergeable)
        cdef const uint8_t* text
        cdef size_t size, seam
        cdef int32_t left, right, id
        cdef Slot* slot
        cdef bytes piece
        cdef uint8_t byte
        self.frozen, self.unknown, self.vocab_size = Trie(model.frozen), Unknown(model), model.vocab_size
        self.symbols, self.heap = Buffer(), Buffer()
        self.least_overlap = max(map(len, model.frozen), default=0)
        self.characters = Trie({piece: id for piece, id in mergeable.items() if len(piece.decode()) == 1})
        for byte in range(128):
            self.ascii_ids[byte] = self.characters.exact(&byte, 1) & NO_SYMBOL
        self.merges = PairMap(sum(map(len, mergeable)))
        for piece, id in mergeable.items():
            text, size = piece, len(piece)
            seam = char_size(text, size)
            while seam < size:
                left, right = known.exact(text, seam), known.exact(text + seam, size - seam)
                if left >= 0 and right >= 0:
                    slot = self.merges.add(left, right)
                    slot.id, slot.rank = id, NO_RANK - ranks[id]  # so that a free slot says NO_RANK
                seam += char_size(text + seam, size - seam)

    cdef Py_ssize_t encode(self, const uint8_t* word, size_t size, uint32_t* ids) except -1:
        cdef Kept kept
        if size > FIRST_WINDOW:
            return self.merge_long(word, size, ids)
        self.merge_window(word, size, size, ids, &kept)
        return kept.count

    cdef int merge_window(self, const uint8_t* word, size_t size, size_t before, uint32_t* ids, Kept* kept) except -1:
        cdef Symbol* symbols = <Symbol*>self.symbols.reserve((size + 1) * sizeof(Symbol))
        cdef int32_t count = self.spell(word, size, symbols), index = 0
        cdef size_t written = 0, start
        if count <= FEW_SYMBOLS:
            self.merge_few(symbols, count)
        else:
            self.merge_many(symbols, count)
        while symbols[index].start < before:
            if symbols[index].id < self.vocab_size:
                ids[written] = symbols[index].id
                written += 1
            else:
                start = symbols[index].start
                written += self.unknown.spell(word + start, char_size(word + start, size - start), ids + written)
            index = symbols[index].next
        kept[0] = Kept(symbols[index].start, written, symbols[0].id, symbols[index].id)
        return 0

    cdef inline int32_t spell(self, const uint8_t* word, size_t size, Symbol* symbols) noexcept:
        """Write the symbols before any merge, and one after them that merges with nothing."""
        cdef size_t position = 0, length
        cdef int32_t count = 0, id = -1
        cdef Slot* edge
        while position < size:
            length = 0
            if self.frozen.starts[word[position]]:
                length = self.frozen.longest(word + position, size - position, &id)
            if length == 0 and word[position] < 0x80:
                length, id = 1, self.ascii_ids[word[position]]
            elif length == 0:
                length = char_size(word + position, size - position)
                edge = self.characters.step(0, word + position, length)
                id = edge.id if edge.key else NO_SYMBOL
            symbols[count] = Symbol(id, <uint32_t>position, count - 1, count + 1, NO_RANK, 0)
            position += length
            count += 1
        symbols[count] = Symbol(NO_SYMBOL, <uint32_t>size, count - 1, count + 1, NO_RANK, 0)
        return count

    cdef inline uint32_t rate(self, Symbol* symbols, int32_t index) noexcept:
        """Look up the merge of a symbol with the next, and return its rank."""
        cdef Slot* slot = self.merges.find(symbols[index].id, symbols[symbols[index].next].id)
        symbols[index].rank, symbols[index].merged = NO_RANK - slot.rank, slot.id
        return symbols[index].rank

    cdef inline int32_t join(self, Symbol* symbols, int32_t index) noexcept:
        """Merge a symbol with the next, and return the index of that one."""
        cdef int32_t gone = symbols[index].next
        symbols[index].id, symbols[index].next = symbols[index].merged, symbols[gone].next
        symbols[symbols[gone].next].previous = index
        symbols[gone].rank = NO_RANK
        return gone

    cdef inline void merge_few(self, Symbol* symbols, int32_t count) noexcept:
        cdef uint32_t order[FEW_SYMBOLS]  # rank, then index
        cdef uint32_t none = <uint32_t>NO_RANK << 8, best
        cdef int32_t index, previous
        for index in range(count - 1):
            order[index] = self.rate(symbols, index) << 8 | index
        while True:
            best = none
            for index in range(count - 1):
                best = min(best, order[index])
            if best == none:
                return
            index = best & 0xFF
            order[self.join(symbols, index)] = none
            order[index] = self.rate(symbols, index) << 8 | index
            previous = symbols[index].previous
            if previous >= 0:
                order[previous] = self.rate(symbols, previous) << 8 | previous

    cdef int merge_many(self, Symbol* symbols, int32_t count) except -1:
        # A merge takes one item and adds at most two. Items whose rank is out of date are passed over.
        cdef uint64_t* heap = <uint64_t*>self.heap.reserve(2 * <size_t>count * sizeof(uint64_t))
        cdef uint64_t item
        cdef size_t size = 0
        cdef int32_t index
        for index in range(count - 1):
            size = self.offer(symbols, index, heap, size)
        while size:
            item = heap_pop(heap, size)
            size -= 1
            index = <int32_t>item
            if symbols[index].rank == item >> 32:
                self.join(symbols, index)
                size = self.offer(symbols, index, heap, size)
                if symbols[index].previous >= 0:
                    size = self.offer(symbols, symbols[index].previous, heap, size)
        return 0

    cdef inline size_t offer(self, Symbol* symbols, int32_t index, uint64_t* heap, size_t size) noexcept:
        if self.rate(symbols, index) == NO_RANK:
            return size
        heap_push(heap, size, <uint64_t>symbols[index].rank << 32 | <uint32_t>index)
        return size + 1
