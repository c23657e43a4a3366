# Strings to ids, a character at a step.


cdef inline size_t char_size(const uint8_t* text, size_t size) noexcept:
    """The bytes in the first character of `text`, never more than `size`."""
    cdef size_t length = 1 + (text[0] >= 0xC0) + (text[0] >= 0xE0) + (text[0] >= 0xF0)
    return min(length, size)


cdef inline uint32_t char_key(const uint8_t* text, size_t length) noexcept:
    cdef uint32_t key = text[0]
    cdef size_t index
    for index in range(1, length):
        key = key << 8 | text[index]
    return key


@cython.final
cdef class Trie:
    """Each edge is a slot, keyed by its parent node and a character. The root is node 0."""

    cdef PairMap edges
    cdef uint8_t starts[256]  # whether a string starts with this byte

    def __cinit__(self, dict ids):
        cdef bytes string
        cdef const uint8_t* text
        cdef size_t size, position, length, characters = 0
        cdef uint32_t node
        cdef Slot* edge = NULL
        for string in ids:
            text, size, position = string, len(string), 0
            while position < size:
                position += char_size(text + position, size - position)
                characters += 1
        self.edges = PairMap(characters)
        for string, id in ids.items():
            text, size, position, node = string, len(string), 0, 0
            if size == 0:
                continue
            self.starts[text[0]] = True
            while position < size:
                length = char_size(text + position, size - position)
                edge = self.edges.add(node, char_key(text + position, length))
                node = self.node_of(edge)
                position += length
            edge.id = id

    cdef inline uint32_t node_of(self, Slot* edge) noexcept:
        return <uint32_t>(edge - self.edges.slots) + 1

    cdef inline Slot* step(self, uint32_t node, const uint8_t* text, size_t length) noexcept:
        return self.edges.find(node, char_key(text, length))

    cdef size_t longest(self, const uint8_t* text, size_t size, int32_t* id) noexcept:
        """The length of the longest string that `text` starts with, or 0."""
        cdef size_t position = 0, found = 0, length
        cdef uint32_t node = 0
        cdef Slot* edge
        while position < size:
            length = char_size(text + position, size - position)
            edge = self.step(node, text + position, length)
            if edge.key == 0:
                break
            position += length
            node = self.node_of(edge)
            if edge.id >= 0:
                found, id[0] = position, edge.id
        return found

    cdef int32_t exact(self, const uint8_t* text, size_t size) noexcept:
        cdef int32_t id = -1
        return id if self.longest(text, size, &id) == size else -1
