# Which pair is merged next: the most frequent, and among equals the greatest as a pair of byte strings.

cdef struct Spelling:
    size_t start
    size_t size


@cython.final
cdef class Vocabulary:
    cdef Buffer text, buffer
    cdef Spelling* spellings  # by token
    cdef size_t size

    def __cinit__(self):
        cdef size_t byte
        self.text, self.buffer = Buffer(), Buffer()
        for byte in range(256):
            self.append(1)[0] = <uint8_t>byte

    cdef uint8_t* append(self, size_t size) except NULL:
        self.spellings = <Spelling*>self.buffer.reserve((self.size + 1) * sizeof(Spelling))
        self.spellings[self.size] = Spelling(self.text.used, size)
        self.size += 1
        self.text.used += size
        return self.text.reserve(self.text.used) + self.text.used - size

    cdef Py_ssize_t join(self, uint32_t left, uint32_t right) except -1:
        cdef Spelling first = self.spellings[left], second = self.spellings[right]
        cdef uint8_t* joined = self.append(first.size + second.size)
        memcpy(joined, self.text.data + first.start, first.size)
        memcpy(joined + first.size, self.text.data + second.start, second.size)
        return self.size - 1

    cdef bint is_greater(self, uint32_t token, uint32_t other) noexcept:
        cdef Spelling one = self.spellings[token], two = self.spellings[other]
        cdef int order = memcmp(self.text.data + one.start, self.text.data + two.start, min(one.size, two.size))
        return order > 0 if order else one.size > two.size


cdef struct Candidate:
    int64_t count  # when it entered the heap
    uint32_t left
    uint32_t right


@cython.final
cdef class Ranking:
    """A heap of the pairs whose count is at least `floor`. Most pairs are too rare ever to enter it."""

    cdef Pairs pairs
    cdef Vocabulary vocabulary
    cdef Buffer buffer
    cdef Candidate* heap
    cdef size_t size
    cdef int64_t floor

    def __cinit__(self, Pairs pairs, Vocabulary vocabulary):
        self.pairs, self.vocabulary, self.buffer, self.floor = pairs, vocabulary, Buffer(), 1LL << 62

    cdef inline bint beats(self, const Candidate* one, const Candidate* other) noexcept:
        if one.count != other.count:
            return one.count > other.count
        if one.left != other.left:
            return self.vocabulary.is_greater(one.left, other.left)
        return self.vocabulary.is_greater(one.right, other.right)

    cdef inline int offer(self, Candidate candidate) except -1:
        cdef size_t index = self.size
        if candidate.count < self.floor:
            return 0
        self.size += 1
        self.heap = <Candidate*>self.buffer.reserve(self.size * sizeof(Candidate))
        while index and self.beats(&candidate, &self.heap[(index - 1) // 2]):
            self.heap[index] = self.heap[(index - 1) // 2]
            index = (index - 1) // 2
        self.heap[index] = candidate
        return 0

    cdef Candidate pop(self) noexcept:
        cdef Candidate top = self.heap[0], last = self.heap[self.size - 1]
        cdef size_t index = 0, child = 1
        self.size -= 1
        while child < self.size:
            child += child + 1 < self.size and self.beats(&self.heap[child + 1], &self.heap[child])
            if not self.beats(&self.heap[child], &last):
                break
            self.heap[index] = self.heap[child]
            index, child = child, 2 * child + 1
        self.heap[index] = last
        return top

    cdef int refill(self) except -1:
        cdef const Pair* slots = self.pairs.slots
        cdef size_t index
        cdef int64_t highest = 0
        for index in range(self.pairs.mask + 1):
            highest = max(highest, slots[index].count)
        self.floor = max(1, highest // 8)
        for index in range(self.pairs.mask + 1):
            self.offer(Candidate(slots[index].count, slots[index].left, slots[index].right))
        return 0

    cdef Pair* best(self) except? NULL:
        """NULL when every word is one token."""
        cdef Candidate top
        cdef Pair* pair
        while True:
            if self.size == 0:
                self.refill()
                if self.size == 0:
                    return NULL
            top = self.pop()
            pair = self.pairs.find(top.left, top.right)
            if pair.count == top.count:
                return pair
            self.offer(Candidate(pair.count, top.left, top.right))
