# WordPiece and the unigram model, for the words whose ids leave no doubt. The library is asked for all others.

from libc.math cimport INFINITY

cdef double FLOAT_ROUNDING = 1.01 / (1 << 24)  # the most that one addition is off, as a share of its result

cdef enum:
    DECLINED = -1  # in place of a number of ids
    UNSEEN = 0  # in place of the position of a character's normal form
    DOUBTFUL = 1
    MARK_BYTES = 3


cdef class Model:
    cdef Py_ssize_t encode(self, uint8_t* word, size_t size, uint32_t* ids) except -2:
        """Write at most an id per byte and one more, and return their number. Bytes before `word` may be changed."""
        return DECLINED


@cython.final
cdef class WordPiece(Model):
    cdef Trie firsts, continuations
    cdef uint32_t unknown_id
    cdef size_t most_characters

    def __cinit__(self, dict firsts, dict continuations, uint32_t unknown_id, size_t most_characters):
        self.firsts, self.continuations = Trie(firsts), Trie(continuations)
        self.unknown_id, self.most_characters = unknown_id, most_characters

    cdef Py_ssize_t encode(self, uint8_t* word, size_t size, uint32_t* ids) except -2:
        cdef size_t start = 0, count = 0, length
        if size > self.most_characters:
            return DECLINED
        while start < size:
            if start:
                length = self.continuations.longest(word + start, size - start, <int32_t*>ids + count)
            else:
                length = self.firsts.longest(word, size, <int32_t*>ids)
            if not length:
                ids[0] = self.unknown_id
                return 1
            start, count = start + length, count + 1
        return count


cdef struct Split:  # the best one of a word up to a position
    double best, second
    uint32_t start, id  # of its last piece


@cython.final
cdef class Unigram(Model):
    """Declines a word with an unknown character, and one whose best split rounding or the order of ties decides."""

    cdef Trie pieces
    cdef const double[::1] scores
    cdef double largest_score
    cdef int64_t unknown_id
    cdef Buffer splits

    def __cinit__(self, dict pieces, scores, int64_t unknown_id):
        self.unknown_id = unknown_id
        self.pieces, self.scores, self.largest_score, self.splits = Trie(pieces), scores, abs(scores).max(), Buffer()

    cdef Py_ssize_t encode(self, uint8_t* word, size_t size, uint32_t* ids) except -2:
        word, size = word - MARK_BYTES, size + MARK_BYTES
        memcpy(word, b"\xe2\x96\x81", MARK_BYTES)
        cdef Split* splits = <Split*>self.splits.reserve((size + 1) * sizeof(Split))
        cdef size_t characters = self.search(word, size, splits), end = size, count = 0, index
        cdef double doubt = 2 * (characters + 1) * FLOAT_ROUNDING * (characters * self.largest_score)
        if not characters:
            return DECLINED
        while end:
            if splits[end].id == self.unknown_id or not splits[end].best - splits[end].second > doubt:
                return DECLINED
            ids[count], count, end = splits[end].id, count + 1, splits[end].start
        for index in range(count // 2):
            ids[index], ids[count - 1 - index] = ids[count - 1 - index], ids[index]
        return count

    cdef inline size_t search(self, const uint8_t* word, size_t size, Split* splits) noexcept:
        """Fill `splits`. Return the number of characters, or 0 if one of them is no piece."""
        cdef size_t start = 0, end, first, length, characters = 0
        cdef double score
        cdef Slot* edge
        cdef Split* split
        for end in range(size + 1):
            splits[end] = Split(-INFINITY, -INFINITY, 0, 0)
        splits[0].best = 0
        while start < size:
            first = char_size(word + start, size - start)
            end, edge = start + first, self.pieces.step(0, word + start, first)
            if edge.key == 0 or edge.id < 0:
                return 0
            while edge.key:
                if edge.id >= 0:
                    split, score = &splits[end], splits[start].best + self.scores[edge.id]
                    split.second = max(split.second, min(split.best, score))
                    if score > split.best:
                        split.best, split.start, split.id = score, start, edge.id
                if end == size:
                    break
                length = char_size(word + end, size - end)
                edge, end = self.pieces.step(self.pieces.node_of(edge), word + end, length), end + length
            start, characters = start + first, characters + 1
        return characters


@cython.final
cdef class PlainWords:
    """Encodes a word that spells no added token, and whose characters are each normalised on their own.

    `normal_form` gives that of a character, with a space wherever the pre-tokeniser splits, or None if it is in doubt.
    """

    cdef Model model
    cdef Trie added
    cdef object normal_form
    cdef uint32_t places[1 << 16]  # of each character's normal form in `forms`: a byte of length, and the UTF-8
    cdef Buffer forms, text, ids

    def __cinit__(self, Model model not None, normal_form, added):
        self.model, self.normal_form, self.added = model, normal_form, Trie(dict.fromkeys(added, 0))
        self.forms, self.text, self.ids = Buffer(), Buffer(), Buffer()
        self.forms.used = DOUBTFUL + 1

    cdef Py_ssize_t encode(self, const uint8_t* word, size_t size) except -2:
        """Leave the ids in `ids`, and return their number."""
        cdef Py_ssize_t length = self.normalise(word, size), start = 0, end, count = 0, more
        if length == DECLINED or self.spells_added(word, size):
            return DECLINED
        cdef uint8_t* text = self.text.data + MARK_BYTES
        if self.spells_added(text, length):
            return DECLINED
        cdef uint32_t* ids = <uint32_t*>self.ids.reserve(4 * (length + 1))
        while start < length:
            end = start
            while end < length and text[end] != 0x20:
                end += 1
            if end > start:
                more = self.model.encode(text + start, end - start, ids + count)
                if more == DECLINED:
                    return DECLINED
                count += more
            start = end + 1
        return count

    cdef inline bint spells_added(self, const uint8_t* text, size_t size) noexcept:
        cdef size_t start
        cdef int32_t id
        for start in range(size):
            if self.added.starts[text[start]] and self.added.longest(text + start, size - start, &id):
                return True
        return False

    cdef Py_ssize_t normalise(self, const uint8_t* word, size_t size) except -2:
        """Write the word's normal form to `text`, after room for a mark, and return its length."""
        cdef size_t position = 0, used = MARK_BYTES, length, point, index
        cdef const uint8_t* form
        self.text.reserve(used)
        while position < size:
            length = char_size(word + position, size - position)
            if length == 4:
                return DECLINED
            point = word[position] & (0x7F if length == 1 else 0x1F if length == 2 else 0x0F)
            for index in range(1, length):
                point = point << 6 | word[position + index] & 0x3F
            if self.places[point] == UNSEEN:
                self.learn(point)
            if self.places[point] == DOUBTFUL:
                return DECLINED
            form = self.forms.data + self.places[point]
            memcpy(self.text.reserve(used + max(<size_t>form[0], <size_t>8)) + used, form + 1, max(<size_t>form[0], <size_t>8))
            position, used = position + length, used + form[0]
        return used - MARK_BYTES

    cdef int learn(self, size_t point) except -1:
        text = self.normal_form(chr(point))
        cdef bytes form = b"" if text is None else text.encode()
        cdef size_t size = len(form), place = self.forms.used
        if text is None or size > 0xFF:
            self.places[point] = DOUBTFUL
            return 0
        self.forms.reserve(place + 1 + size + 8)[place] = size
        memcpy(self.forms.data + place + 1, <char*>form, size)
        self.places[point], self.forms.used = place, place + 1 + size
        return 0
