# Words, n-grams and lines are compared by their 64-bit hashes.

cdef uint64_t BASE = 0x9E3779B97F4A7C15ULL
cdef uint64_t POWERS[256]
POWERS[0] = 1
for exponent in range(1, 256):
    POWERS[exponent] = POWERS[exponent - 1] * BASE

# Where a hash lies in a table changes no result. It differs by process, so that no text can crowd one place.
cdef uint64_t SCATTER = int.from_bytes(os.urandom(8), "little") | 1


cdef inline uint64_t extended(uint64_t hash, uint8_t byte) noexcept:
    """The hash is a polynomial, so that of an n-gram follows from those of its words."""
    return hash * BASE + byte + 1


cdef inline uint64_t word_hash(Span text) noexcept:
    cdef uint64_t hash = 0
    cdef size_t place
    for place in range(size_of(text)):
        hash = extended(hash, text.start[place])
    return hash


cdef uint64_t hash_of_string(word) except? 0:
    cdef bytes encoded = word.encode()
    cdef const uint8_t *start = encoded
    return word_hash(Span(start, start + len(encoded)))


cdef inline uint64_t power(size_t exponent) noexcept:
    return POWERS[exponent] if exponent < 256 else large_power(exponent)


cdef uint64_t large_power(size_t exponent) noexcept:
    cdef uint64_t half = power(exponent >> 1)
    return half * half * POWERS[exponent & 1]


cdef uint64_t line_hash(Span text) noexcept:
    cdef uint64_t hash = size_of(text) * BASE, eight
    while size_of(text) >= 8:
        memcpy(&eight, text.start, 8)
        hash = (hash ^ eight) * BASE
        hash = (hash ^ hash >> 32) * BASE
        text.start += 8
    return hash ^ word_hash(text)


@cython.final
cdef class Buffer:
    cdef void *data
    cdef size_t size

    def __dealloc__(self):
        free(self.data)

    cdef void *reserve(self, size_t size) except NULL:
        """Keeps the content."""
        cdef void *moved
        if size > self.size or not self.data:
            size = max(size + 1, self.size + self.size // 2)
            moved = realloc(self.data, size)
            if not moved:
                raise MemoryError
            self.data, self.size = moved, size
        return self.data


cdef struct Seen:
    # A set of hashes, each with the number of the item that first had it.
    uint32_t *slots  # numbers, from 1
    uint64_t *hashes  # by number
    size_t mask
    int shift


cdef Seen empty_set(Buffer memory, size_t items) except *:
    """The table is sparse while it fits the processor's cache, since a second probe is a mispredicted branch."""
    cdef int bits = 4
    while (<size_t>1 << bits) < max(items + items // 2, min(16 * items, <size_t>8192)):
        bits += 1
    cdef size_t slots = <size_t>1 << bits
    cdef uint32_t *start = <uint32_t *>memory.reserve(4 * slots + 8 * items)
    memset(start, 0, 4 * slots)
    return Seen(start, <uint64_t *>(start + slots), slots - 1, 64 - bits)


cdef inline size_t first_with(Seen *seen, uint64_t hash, size_t number) noexcept:
    """The number of the first item that had this hash, which is `number` if it is new."""
    cdef size_t slot = hash * SCATTER >> seen.shift
    while seen.slots[slot]:
        if seen.hashes[seen.slots[slot] - 1] == hash:
            return seen.slots[slot] - 1
        slot = slot + 1 & seen.mask
    seen.slots[slot] = number + 1
    seen.hashes[number] = hash
    return number
