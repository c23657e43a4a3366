# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
# cython: auto_pickle=False
"""Cuts text into words and counts them."""

include "../kernel/memory.pxi"
include "../bytelevel/splitter.pxi"
include "counter.pxi"
include "specials.pxi"

cdef enum:
    CHUNK = 1 << 14  # bytes that are cut at a time, so that they are still in the processor's cache when counted
    LONGEST_WORD = 1 << 30
    KINDS = 16


@cython.final
cdef class Table:
    """Not for two threads at once."""

    cdef Counter counter
    cdef Splitter splitter
    cdef Buffer ends

    def __cinit__(self):
        self.counter, self.ends = Counter(), Buffer()

    def exceeds(self, size_t limit):
        return self.counter.load > limit

    def export(self):
        """The words' bytes, offsets and counts. The table is empty afterwards."""
        cdef Counter counter = self.counter
        self.counter = Counter()
        return counter.values, counter.offsets, counter.counts()

    def add_words(self, const uint8_t[::1] values, const int64_t[::1] offsets, const int64_t[::1] counts):
        cdef Py_ssize_t index
        if offsets.shape[0] != counts.shape[0] + 1:
            raise ValueError("the offsets need an item per word, and one more")
        check_offsets(offsets, values.shape[0])
        self.counter.end = &values[0] + values.shape[0]
        for index in range(counts.shape[0]):
            self.counter.add(&values[offsets[index]], offsets[index + 1] - offsets[index], counts[index])
        self.counter.flush()

    def add_cut(
        self,
        const uint8_t[::1] text,
        const int64_t[::1] offsets,
        const uint8_t[::1] kinds,
        const uint8_t[:, ::1] seams,
        size_t longest,
    ):
        """Cut each document where `seams` says so for the `kinds` on either side, and every `longest` bytes."""
        cdef Py_ssize_t index
        if kinds.shape[0] != 0x110000 or not seams.shape[0] == seams.shape[1] == KINDS or not 4 <= longest <= CHUNK:
            raise ValueError("the tables have the wrong shape")
        check_offsets(offsets, text.shape[0])
        self.counter.end = &text[0] + text.shape[0]
        for index in range(offsets.shape[0] - 1):
            size = offsets[index + 1] - offsets[index]
            self.cut_document(&text[offsets[index]], size, &kinds[0], &seams[0, 0], longest)
        self.counter.flush()

    cdef int cut_document(
        self, const uint8_t* text, size_t size, const uint8_t* kinds, const uint8_t* seams, size_t longest
    ) except -1:
        cdef size_t* ends = <size_t*>self.ends.reserve((CHUNK + 1) * sizeof(size_t))
        cdef size_t position = 0, start = 0, stop, count, index, before = 0
        cdef SplitChar found
        while position < size:
            count, stop = 0, min(size, position + CHUNK)
            while position < stop:
                found = split_char(kinds, text + position, text + size)
                ends[count] = position
                count += seams[before + found.kind % KINDS] != 0
                before, position = found.kind % KINDS * KINDS, position + found.size
            if position == size:
                ends[count] = size
                count += 1
            for index in range(count):
                if ends[index] - start > longest:
                    self.add_in_pieces(text + start, ends[index] - start, longest)
                else:
                    self.counter.add(text + start, ends[index] - start, 1)
                start = ends[index]
        return 0

    cdef int add_in_pieces(self, const uint8_t* word, size_t size, size_t longest) except -1:
        cdef size_t start = 0, mark = 0, end
        while start < size:
            mark += longest
            end = min(size, max(mark, start))
            while end < size and word[end] & 0xC0 == 0x80:
                end += 1
            self.counter.add(word + start, end - start, 1)
            start = end
        return 0

    def add_split(self, const uint8_t[::1] text, const int64_t[::1] offsets, Specials specials not None):
        """Split each document as GPT-2 does, leaving out the special tokens."""
        cdef Py_ssize_t index
        check_offsets(offsets, text.shape[0])
        self.counter.end = &text[0] + text.shape[0]
        for index in range(offsets.shape[0] - 1):
            self.split_document(&text[offsets[index]], offsets[index + 1] - offsets[index], specials, True)
        self.counter.flush()

    def add_stream(self, const uint8_t[::1] text, Specials specials not None, bint is_last):
        """The same for the next bytes of one document. Returns how many are done with: the rest must come again."""
        self.counter.end = &text[0] + text.shape[0]
        done = self.split_document(&text[0], text.shape[0], specials, is_last)
        self.counter.flush()
        return done

    cdef Py_ssize_t split_document(self, const uint8_t* text, size_t size, Specials specials, bint is_last) except -1:
        # A special token that starts after `sure` might be cut short.
        cdef size_t sure = size if is_last else size - min(size, specials.longest)
        cdef size_t position = 0
        cdef Match match
        while True:
            match = specials.find(text, position, sure, size)
            if match.size == 0:
                return position + self.split(text + position, max(position, sure) - position, is_last)
            self.split(text + position, match.start - position, True)
            position = match.start + match.size

    cdef Py_ssize_t split(self, const uint8_t* text, size_t size, bint is_last) except -1:
        cdef size_t position = 0, step = CHUNK, count, index, start
        cdef uint32_t* ends
        cdef Counter counter = self.counter
        cdef bint reaches_end = size == 0
        if self.splitter is None:
            self.splitter = Splitter("gpt2")
        while not reaches_end:
            if step > LONGEST_WORD:
                raise OverflowError("a word is longer than 1 GiB")
            reaches_end, step = step >= size - position, min(step, size - position)
            ends = <uint32_t*>self.ends.reserve(step * sizeof(uint32_t))
            count = self.splitter.split(text + position, step, is_last and reaches_end, ends)
            start = 0
            for index in range(count):
                counter.add(text + position + start, ends[index] - start, 1)
                start = ends[index]
            position += start
            step = CHUNK if count else 2 * step
        return position
