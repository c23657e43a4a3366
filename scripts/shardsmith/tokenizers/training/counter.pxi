# A hash table of words and their counts. It also lists the words in the order in which they first came.

cdef enum:
    SHORT_WORD = 15  # bytes that an entry holds itself
    WORD_BYTES = 16  # as in words.py
    AHEAD = 32  # words whose entries are being fetched while an earlier one is counted
    FIRST_BITS = 12


cdef struct Key:
    uint64_t low  # a short word's bytes, or a long one's hash
    uint64_t high  # ends with the word's size; 0 while the entry is free


cdef struct Entry:
    Key key
    int64_t count
    size_t number


cdef struct Waiting:
    Key key
    uint64_t hash
    const uint8_t* word
    size_t size
    int64_t count


cdef Key KEY_MASKS[SHORT_WORD + 1]
for _size in range(SHORT_WORD + 1):
    memset(&KEY_MASKS[_size], 0xFF, _size)


cdef Key careful_key(const uint8_t* word, size_t size) noexcept:
    """For a long word, or one too near the end of its buffer to read past."""
    cdef Key key = Key(0, 0)
    cdef size_t position = 0
    if size <= SHORT_WORD:
        memcpy(&key, word, size)
        key.high |= <uint64_t>size << 56
        return key
    key.low, key.high = load64(word + size - 8), 0xFFULL << 56 | size
    while position + 8 < size:
        key.low = scramble(key.low)
        key.low = (key.low ^ key.low >> 32) + load64(word + position)
        position += 8
    return key


cdef inline uint64_t hash_of(Key key) noexcept:
    cdef uint64_t mixed = scramble(key.low)
    return scramble(mixed ^ mixed >> 32 ^ key.high)


@cython.final
cdef class Counter:
    """Set `end` to the end of a buffer, `add` its words, and `flush` while the buffer is still there."""

    cdef const uint8_t* end
    cdef Entry* entries
    cdef size_t mask, words, load, added
    cdef int shift
    cdef Buffer values, offsets
    cdef Waiting waiting[AHEAD]  # a ring; a size of 0 marks an empty place

    def __cinit__(self):
        self.values, self.offsets = Buffer(), Buffer()
        self.append_offset()
        self.resize(FIRST_BITS)

    def __dealloc__(self):
        unmap_table(self.entries, (self.mask + 1) * sizeof(Entry))

    cdef inline int add(self, const uint8_t* word, size_t size, int64_t count) except -1:
        cdef Waiting* place = &self.waiting[self.added % AHEAD]
        cdef Key key
        if place.size:
            self.enter(place)
        if size <= SHORT_WORD and self.end - word > SHORT_WORD:
            key.low = load64(word) & KEY_MASKS[size].low
            key.high = load64(word + 8) & KEY_MASKS[size].high | <uint64_t>size << 56
        else:
            key = careful_key(word, size)
        place.key, place.hash, place.word, place.size, place.count = key, hash_of(key), word, size, count
        prefetch(&self.entries[place.hash >> self.shift])
        self.added += 1
        return 0

    cdef int flush(self) except -1:
        for _ in range(AHEAD):
            self.add(self.end, 0, 0)
        return 0

    cdef inline int enter(self, const Waiting* word) except -1:
        cdef size_t index = word.hash >> self.shift
        cdef Entry* entry = &self.entries[index]
        while not (
            entry.key.low == word.key.low
            and entry.key.high == word.key.high
            and (word.size <= SHORT_WORD or self.spells(entry, word))
        ):
            if entry.key.high == 0:
                return self.insert(entry, word)
            index = (index + 1) & self.mask
            entry = &self.entries[index]
        entry.count += word.count
        return 0

    cdef bint spells(self, const Entry* entry, const Waiting* word) noexcept:
        return memcmp(self.values.data + (<int64_t*>self.offsets.data)[entry.number], word.word, word.size) == 0

    cdef int insert(self, Entry* entry, const Waiting* word) except -1:
        memcpy(self.values.reserve(self.values.used + word.size) + self.values.used, word.word, word.size)
        self.values.used += word.size
        self.append_offset()
        entry[0] = Entry(word.key, word.count, self.words)
        self.words += 1
        self.load += (word.size + WORD_BYTES - 1) // WORD_BYTES
        if self.words > self.mask // 8 * 5:
            self.resize(64 - self.shift + 1)
        return 0

    cdef inline int append_offset(self) except -1:
        cdef Buffer offsets = self.offsets
        (<int64_t*>(offsets.reserve(offsets.used + 8) + offsets.used))[0] = self.values.used
        offsets.used += 8
        return 0

    cdef int resize(self, int bits) except -1:
        cdef size_t mask = (<size_t>1 << bits) - 1, old, index
        cdef Entry* entries = <Entry*>map_table((mask + 1) * sizeof(Entry))
        if entries == NULL:
            raise MemoryError
        for old in range(self.mask + 1 if self.entries else 0):
            if self.entries[old].key.high:
                index = hash_of(self.entries[old].key) >> (64 - bits)
                while entries[index].key.high:
                    index = (index + 1) & mask
                entries[index] = self.entries[old]
        unmap_table(self.entries, (self.mask + 1) * sizeof(Entry))
        self.entries, self.mask, self.shift = entries, mask, 64 - bits
        return 0

    cdef Buffer counts(self):
        cdef Buffer out = Buffer()
        cdef int64_t* counts = <int64_t*>out.reserve(self.words * 8)
        cdef size_t index
        out.used = self.words * 8
        for index in range(self.mask + 1):
            if self.entries[index].key.high:
                counts[self.entries[index].number] = self.entries[index].count
        return out
