# The document that is being judged, with what is known of it. Each thing is found when a rule first asks for it.

cdef enum Pieces:
    PARAGRAPHS
    LINES  # with an empty one before a first line end, and after a last
    FILLED_LINES

cdef struct Repeats:
    bint is_known
    size_t pieces
    size_t repeated
    size_t characters  # of those that are repeated


@cython.final
cdef class Document:
    """One object serves for one document after another, and keeps its memory."""

    cdef Span text  # lies in `given` or in `cleaned`, and so is padded
    cdef size_t characters, line_feeds
    cdef Buffer given, cleaned, line_memory, table, scratch
    cdef Splitter splitter
    cdef bint has_lines, has_words
    cdef Line *lines  # those that are filled
    cdef size_t filled_lines, blank_lines
    cdef Py_ssize_t _word_count, top_bound  # -1 while unknown
    cdef Repeats repeats[3]  # by Pieces
    # Where n-grams of `candidates_n` words or more may be repeated. That is 0 while unknown.
    cdef size_t candidates_n, twin_count, short_count
    cdef Buffer twins, shorts
    cdef Stamps stamps
    # What C4's pass over the lines has found.
    cdef size_t sentences, removed_lines
    cdef bint has_lorem_ipsum, has_curly_bracket

    def __cinit__(self, splitting):
        self.splitter = Splitter(splitting)
        self.given, self.cleaned, self.line_memory = Buffer(), Buffer(), Buffer()
        self.table, self.scratch, self.twins, self.shorts = Buffer(), Buffer(), Buffer(), Buffer()

    cdef int load(self, Span text) except -1:
        if size_of(text) >> 31:
            raise ValueError("a document has over 2 GiB")
        cdef uint8_t *copy = <uint8_t *>memcpy(self.given.reserve(size_of(text)), text.start, size_of(text))
        self.set_text(Span(copy, copy + size_of(text)))
        self.splitter.start(self.text)
        self.sentences = self.removed_lines = 0
        self.has_lorem_ipsum = self.has_curly_bracket = False
        return 0

    cdef void set_text(self, Span text) noexcept:
        self.text, self.characters, self.line_feeds = text, count_characters(text), count_of(text, c'\n')
        self.has_lines = self.has_words = False
        self._word_count = self.top_bound = -1
        self.candidates_n = 0
        memset(self.repeats, 0, sizeof(self.repeats))

    cdef int find_lines(self) except -1:
        if self.has_lines:
            return 0
        cdef Span rest = self.text, line
        cdef size_t blank_lines_before = 0
        self.has_lines, self.filled_lines, self.blank_lines = True, 0, 0
        while rest.start < rest.stop:
            line = stripped(take_line(&rest))
            if size_of(line):
                self.lines = <Line *>self.line_memory.reserve((self.filled_lines + 1) * sizeof(Line))
                self.lines[self.filled_lines] = Line(line, blank_lines_before, 0, 0)
                blank_lines_before = 0
                self.filled_lines += 1
            else:
                self.blank_lines += 1
                blank_lines_before += 1
        return 0

    cdef Words *words(self) except NULL:
        cdef size_t number
        if not self.has_words:
            self.find_lines()
            self.splitter.forget_words()
            for number in range(self.filled_lines):
                self.splitter.add_line(&self.lines[number], self.lines[number].text)
            self.has_words = True
        return &self.splitter.words

    cdef inline Py_ssize_t word_count(self) except -1:
        """C4 counts the words that it keeps, so that its text need not be split for this alone."""
        return self._word_count if self._word_count >= 0 else self.words().count
