# Words, n-grams and lines are compared by their 64-bit hashes.

cdef extern from *:
    """
    #define BASE 0x9E3779B97F4A7C15ULL
    #define SALT 0xD6E8FEB86659FD93ULL
    """
    const uint64_t BASE, SALT

# Where a hash lies in a table changes no result. It differs by process, so that no text can crowd one place.
cdef uint64_t SCATTER = int.from_bytes(os.urandom(8), "little") | 1


cdef inline uint64_t mixed(uint64_t first, uint64_t second) noexcept:
    cdef uint128_t product = <uint128_t>(first ^ BASE) * (second ^ SALT)
    return <uint64_t>product ^ <uint64_t>(product >> 64)


cdef inline uint64_t hash_of(Span text) noexcept:
    cdef size_t size = size_of(text)
    cdef uint64_t hash = size * BASE
    if size < 16:
        return mixed(head_of(text.start, size), head_of(text.start + 8, size - min(size, 8)) ^ hash)
    while size_of(text) > 16:
        hash = mixed(load64(text.start), load64(text.start + 8) ^ hash)
        text.start += 16
    return mixed(load64(text.stop - 16), load64(text.stop - 8) ^ hash)


cdef inline uint64_t hash_of_ends(Span text) noexcept:
    """Quick, but the same for many texts. Only its high bits are well mixed."""
    if size_of(text) < 8:
        return head_of(text.start, size_of(text)) * BASE
    return (load64(text.start) + size_of(text)) * BASE + load64(text.stop - 8) * SALT


cdef bytes padded(word):
    return word.encode() + bytes(PADDING)


cdef uint64_t hash_of_string(word) except? 0:
    cdef bytes encoded = padded(word)
    cdef const uint8_t *start = encoded
    return hash_of(Span(start, start + len(encoded) - <size_t>PADDING))


cdef inline int bits_for(size_t slots) noexcept:
    """Of the smallest table that has so many slots."""
    cdef int bits = 4
    while (<size_t>1 << bits) < slots:
        bits += 1
    return bits


cdef struct Seen:
    # A set of hashes, each with the number of the item that first had it.
    uint32_t *slots  # numbers, from 1
    uint64_t *hashes  # by number
    size_t mask
    int shift


cdef Seen empty_set(Buffer memory, size_t items) except *:
    """The table is sparse while it fits the processor's cache, since a second probe is a mispredicted branch."""
    cdef int bits = bits_for(max(items + items // 2, min(8 * items, <size_t>8192)))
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


cdef enum:
    STAMP_BITS = 14

cdef struct Stamps:
    # A set of hashes that may err towards having one. It is emptied by taking another stamp.
    uint8_t stamp
    uint8_t slots[1 << STAMP_BITS]
