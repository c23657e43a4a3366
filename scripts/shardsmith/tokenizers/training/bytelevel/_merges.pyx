# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
# cython: auto_pickle=False
"""Learns the merges of byte-level BPE.

All distinct words lie in one row of cells, a cell per byte. Each pair of tokens has a count and a list
of the places where it stood, so a merge touches only those places and their two neighbours.

A pair gains all its places in the merge that makes the younger of its tokens. Afterwards its count only
falls, so lists never grow, and a count in the heap is never too low.
"""

from cpython.exc cimport PyErr_CheckSignals

include "../../kernel/memory.pxi"
include "pairs.pxi"
include "ranking.pxi"

cdef enum:
    # A token's first cell has its id, its last cell the id and TAIL, and the cells between have TAIL set.
    TAIL = 1 << 30
    GAP = TAIL - 1  # between words
    RUN_BITS = 8  # words with the same count lie together, from a multiple of this many cells
    AHEAD = 16  # places whose cells are being fetched


cdef struct Neighbour:
    int64_t count
    uint32_t places
    uint32_t next  # where its next place is written


cdef struct Sighting:
    uint32_t token
    uint32_t place


@cython.final
cdef class Side:
    """The tokens seen on one side of the pair being merged, so that each is looked up once."""

    cdef Buffer neighbour_buffer, token_buffer, sighting_buffer
    cdef Neighbour* neighbours  # by token
    cdef uint32_t* tokens
    cdef Sighting* sightings
    cdef size_t token_count, sighting_count, known

    def __cinit__(self):
        self.neighbour_buffer, self.token_buffer, self.sighting_buffer = Buffer(), Buffer(), Buffer()

    cdef int begin(self, size_t vocabulary, size_t places) except -1:
        self.neighbours = <Neighbour*>self.neighbour_buffer.reserve(vocabulary * sizeof(Neighbour))
        memset(self.neighbours + self.known, 0, (vocabulary - self.known) * sizeof(Neighbour))
        self.tokens = <uint32_t*>self.token_buffer.reserve((vocabulary + 1) * sizeof(uint32_t))
        self.sightings = <Sighting*>self.sighting_buffer.reserve(places * sizeof(Sighting))
        self.token_count, self.sighting_count, self.known = 0, 0, vocabulary
        return 0

    cdef inline void see(self, uint32_t token, uint32_t place, int64_t count) noexcept:
        cdef Neighbour* neighbour = &self.neighbours[token]
        self.tokens[self.token_count] = token
        self.token_count += neighbour.places == 0
        neighbour.count += count
        neighbour.places += 1
        self.sightings[self.sighting_count] = Sighting(token, place)
        self.sighting_count += 1

    cdef void finish(self, uint32_t* places) noexcept:
        cdef size_t index
        cdef Neighbour* neighbour
        for index in range(self.sighting_count):
            neighbour = &self.neighbours[self.sightings[index].token]
            places[neighbour.next] = self.sightings[index].place
            neighbour.next += 1
        for index in range(self.token_count):
            self.neighbours[self.tokens[index]] = Neighbour(0, 0, 0)


@cython.final
cdef class Learner:
    """Word i occurs `counts[ranks[i]]` times."""

    cdef uint32_t* cells
    cdef uint32_t* places
    cdef size_t cell_count, places_used
    cdef Buffer weights  # the count of the words in each run of cells
    cdef Vocabulary vocabulary
    cdef Pairs pairs
    cdef Ranking ranking
    cdef Side before, after

    def __cinit__(
        self, const uint8_t[::1] values, const int64_t[::1] offsets, const int64_t[::1] ranks, const int64_t[::1] counts
    ):
        cdef Py_ssize_t word
        if offsets.shape[0] != ranks.shape[0] + 1:
            raise ValueError("the offsets need an item per word, and one more")
        for word in range(ranks.shape[0]):
            if not (0 <= offsets[word] <= offsets[word + 1] <= values.shape[0] and 0 <= ranks[word] < counts.shape[0]):
                raise ValueError("an offset or a rank is out of range")
        self.weights, self.vocabulary, self.pairs = Buffer(), Vocabulary(), Pairs()
        self.ranking, self.before, self.after = Ranking(self.pairs, self.vocabulary), Side(), Side()
        self.lay_out(values, offsets, ranks, counts)
        self.list_pairs()

    def __dealloc__(self):
        unmap_table(self.cells, self.cell_count * sizeof(uint32_t))
        unmap_table(self.places, 2 * self.cell_count * sizeof(uint32_t))

    cdef int lay_out(
        self, const uint8_t[::1] values, const int64_t[::1] offsets, const int64_t[::1] ranks, const int64_t[::1] counts
    ) except -1:
        cdef Buffer buffer = Buffer()
        cdef size_t* cursors = <size_t*>buffer.reserve(counts.shape[0] * sizeof(size_t))
        cdef size_t run = 1, runs, size, index
        cdef Py_ssize_t word, rank
        cdef int64_t* weights = <int64_t*>self.weights.reserve(sizeof(int64_t))
        cdef uint32_t* cell
        memset(cursors, 0, counts.shape[0] * sizeof(size_t))
        for word in range(ranks.shape[0]):
            cursors[ranks[word]] += offsets[word + 1] - offsets[word] + 1
        for rank in range(counts.shape[0]):
            runs = (cursors[rank] >> RUN_BITS) + 1
            weights = <int64_t*>self.weights.reserve((run + runs) * sizeof(int64_t))
            for index in range(run, run + runs):
                weights[index] = counts[rank]
            cursors[rank] = run << RUN_BITS
            run += runs
        if run << RUN_BITS >= 1ULL << 31:
            raise OverflowError("the distinct words take more than 2 GiB")
        self.cell_count = run << RUN_BITS
        self.cells = <uint32_t*>map_table(self.cell_count * sizeof(uint32_t))
        # A place for each pair of bytes, and one more for each time that two tokens become one.
        self.places = <uint32_t*>map_table(2 * self.cell_count * sizeof(uint32_t))
        if self.cells == NULL or self.places == NULL:
            raise MemoryError
        for index in range(self.cell_count):
            self.cells[index] = GAP
        for word in range(ranks.shape[0]):
            cell, size = self.cells + cursors[ranks[word]], offsets[word + 1] - offsets[word]
            for index in range(size):
                cell[index] = values[offsets[word] + index]
            cursors[ranks[word]] += size + 1
        return 0

    cdef int list_pairs(self) except -1:
        cdef Buffer buffer = Buffer()
        cdef Neighbour* by_bytes = <Neighbour*>buffer.reserve(sizeof(Neighbour) << 16)
        cdef Neighbour* found
        cdef const int64_t* weights = <int64_t*>self.weights.data
        cdef const uint32_t* cells = self.cells
        cdef size_t place, both
        memset(by_bytes, 0, sizeof(Neighbour) << 16)
        for place in range(self.cell_count - 1):
            if cells[place] | cells[place + 1] < 256:
                found = &by_bytes[cells[place] << 8 | cells[place + 1]]
                found.count += weights[place >> RUN_BITS]
                found.places += 1
        for both in range(1 << 16):
            if by_bytes[both].places:
                self.places_used = self.open_pair(both >> 8, both & 0xFF, &by_bytes[both], self.places_used)
        for place in range(self.cell_count - 1):
            if cells[place] | cells[place + 1] < 256:
                found = &by_bytes[cells[place] << 8 | cells[place + 1]]
                self.places[found.next] = <uint32_t>place
                found.next += 1
        return 0

    cdef Py_ssize_t open_pair(self, uint32_t left, uint32_t right, Neighbour* seen, size_t start) except -1:
        """Give a new pair room for its places from `start`, and return where that ends."""
        self.pairs.add(Pair(seen.count, left, right, <uint32_t>start, seen.places))
        self.ranking.offer(Candidate(seen.count, left, right))
        seen.next = <uint32_t>start
        return start + seen.places

    def learn(self, size_t most):
        """Up to `most` merges, as pairs of ids. Ids below 256 are bytes, and each merge takes the next."""
        cdef Pair* best
        merges = []
        while <size_t>len(merges) < most and self.vocabulary.size < GAP:
            PyErr_CheckSignals()
            best = self.ranking.best()
            if best == NULL:
                break
            merges.append((best.left, best.right))
            self.merge(best[0])
        return merges

    cdef int merge(self, Pair pair) except -1:
        cdef uint32_t made = self.vocabulary.join(pair.left, pair.right), token
        cdef Side before = self.before, after = self.after
        cdef size_t index, start = pair.start
        before.begin(self.vocabulary.size, pair.places)
        after.begin(self.vocabulary.size, pair.places)
        self.rewrite(pair, made)
        for index in range(after.token_count):
            self.pairs.fetch(pair.right, after.tokens[index])
            self.pairs.fetch(made, after.tokens[index])
        for index in range(before.token_count):
            self.pairs.fetch(before.tokens[index], pair.left)
            self.pairs.fetch(before.tokens[index], made)
        # This side first: in "abab", it makes the pair (ab, a) that the other side takes away.
        for index in range(after.token_count):
            token = after.tokens[index]
            self.pairs.find(pair.right, token).count -= after.neighbours[token].count
            self.places_used = self.open_pair(made, token, &after.neighbours[token], self.places_used)
        for index in range(before.token_count):
            token = before.tokens[index]
            self.pairs.find(token, pair.left).count -= before.neighbours[token].count
            start = self.open_pair(token, made, &before.neighbours[token], start)  # over the merged pair's own list
        self.pairs.find(pair.left, pair.right).count = 0
        after.finish(self.places)
        before.finish(self.places)
        return 0

    cdef void rewrite(self, Pair pair, uint32_t made) noexcept:
        """Put the new token wherever the pair still stands. Lists ascend, so "aaa" becomes (aa, a)."""
        cdef const uint32_t* places = self.places + pair.start
        cdef const int64_t* weights = <int64_t*>self.weights.data
        cdef const Spelling* spellings = self.vocabulary.spellings
        cdef uint32_t* cells = self.cells
        cdef size_t middle = spellings[pair.left].size, size = spellings[made].size, index, place
        cdef uint32_t token
        cdef int64_t weight
        cdef Side before = self.before, after = self.after
        for index in range(min(<size_t>AHEAD, pair.places)):
            prefetch(cells + places[index])
        for index in range(pair.places):
            if index + AHEAD < pair.places:
                place = places[index + AHEAD]
                prefetch(cells + place - 1)
                prefetch(cells + place + size)
                prefetch(weights + (place >> RUN_BITS))
            place = places[index]
            if cells[place] != pair.left or cells[place + middle] != pair.right:
                continue
            cells[place] = made
            cells[place + middle] = cells[place + size - 1] = made | TAIL
            weight = weights[place >> RUN_BITS]
            token = cells[place - 1] & ~<uint32_t>TAIL
            if token != GAP:
                before.see(token, <uint32_t>(place - spellings[token].size), weight)
            token = cells[place + size]
            if token != GAP:
                after.see(token, <uint32_t>place, weight)
