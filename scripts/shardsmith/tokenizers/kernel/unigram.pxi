# The unigram model on one word: the split of the best score, rounded as the library rounds it.
#
# The library adds scores to the running score of the whole document in a 32-bit float, which it sets
# back to zero beyond RESET_SCORE. So near ties fall differently from place to place. We carry the same
# running score, and work out up to which magnitude of it a word's best split is safe from rounding.

from libc.math cimport INFINITY, fabsf

cdef float RESET_SCORE = 100000
cdef double ROUNDING = 1.01 / (1 << 24)  # the most that one addition is off, as a share of its result


cdef struct Node:  # the best split of the word up to a position
    float best, second
    int32_t start, id  # of its last piece


cdef inline void propose(Node* node, float score, size_t start, int32_t id) noexcept:
    cdef bint better = score > node.best or node.start < 0
    node.second = max(node.second, min(node.best, score))
    node.best = score if better else node.best
    node.start = <int32_t>start if better else node.start
    node.id = id if better else node.id


@cython.final
cdef class Unigram:
    cdef Trie pieces
    cdef Unknown unknown
    cdef const float[::1] scores  # what each id adds to the running score
    cdef float unknown_score, largest_score
    cdef Buffer nodes
    cdef float running  # the document's score so far
    cdef float limit  # the last word's ids hold for any running score of a smaller magnitude

    def __cinit__(self, model):
        self.pieces, self.unknown, self.nodes = Trie(model.pieces), Unknown(model), Buffer()
        self.scores, self.largest_score = model.scores, abs(model.scores).max()
        self.unknown_score = self.scores[self.unknown.id]

    cdef Py_ssize_t encode(self, const uint8_t* word, size_t size, uint32_t* ids) except -1:
        cdef Node* nodes = <Node*>self.nodes.reserve((size + 1) * sizeof(Node))
        cdef size_t characters = self.search(word, size, nodes), end = size, start, written = 0
        cdef float margin = INFINITY
        cdef int32_t following = -1
        while end:  # walk back along the best split, and turn its links around
            margin = min(margin, nodes[end].best - nodes[end].second)
            start = nodes[end].start
            nodes[end].start, following, end = following, <int32_t>end, start
        start = 0
        while following >= 0:
            end = following
            if <uint32_t>nodes[end].id == self.unknown.id:
                written += self.unknown.spell(word + start, end - start, ids + written)
            else:
                ids[written] = nodes[end].id
                written += 1
            start, following = end, nodes[end].start
        self.limit = self.safe_limit(margin, characters)
        self.running = nodes[size].best
        return written

    cdef inline float safe_limit(self, float margin, size_t characters) noexcept:
        # A split has at most one addition per character. Both rivals were rounded here, and will be again.
        cdef double reach = characters * <double>self.largest_score, here = fabsf(self.running) + reach
        if not here < RESET_SCORE:
            return 0
        return <float>(min(margin / (2 * characters * ROUNDING) - here, <double>RESET_SCORE - 8) - reach)

    cdef inline size_t search(self, const uint8_t* word, size_t size, Node* nodes) noexcept:
        """Fill `nodes`, and return the number of characters."""
        cdef size_t start = 0, end, first, length, frontier = 0, characters = 0
        cdef const float* scores = &self.scores[0]
        cdef float base
        cdef Slot* edge
        for end in range(size + 1):
            nodes[end] = Node(-INFINITY, -INFINITY, -1, 0)
        nodes[0].best = self.running
        while start < size:
            base = nodes[start].best
            if fabsf(base) > RESET_SCORE:
                for end in range(start, frontier + 1):
                    nodes[end].best -= base
                base = 0
            first = char_size(word + start, size - start)
            end = start + first
            edge = self.pieces.step(0, word + start, first)
            if edge.key == 0 or edge.id < 0:
                propose(&nodes[end], base + self.unknown_score, start, self.unknown.id)
            while edge.key:
                if edge.id >= 0:
                    propose(&nodes[end], base + scores[edge.id], start, edge.id)
                if end == size:
                    break
                length = char_size(word + end, size - end)
                edge = self.pieces.step(self.pieces.node_of(edge), word + end, length)
                end += length
            frontier = max(frontier, end)
            start += first
            characters += 1
        return characters
