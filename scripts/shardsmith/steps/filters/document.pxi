# The document that is being judged.

@cython.final
cdef class Document:
    """One object serves for one document after another, and keeps its memory."""

    cdef Span text
    cdef size_t characters
    cdef Words _words, spare_words
    cdef bint is_split
    cdef Buffer table, sums, counts
    # What C4's pass over the lines has found.
    cdef size_t sentences, removed_lines
    cdef bint has_lorem_ipsum, has_curly_bracket

    def __cinit__(self, splitting):
        self._words, self.spare_words = Words(), Words()
        self._words.splitting = self.spare_words.splitting = splitting._asdict()
        self.table, self.sums, self.counts = Buffer(), Buffer(), Buffer()

    cdef int load(self, Span text) except -1:
        if size_of(text) >> 31:
            raise ValueError("a document has over 2 GiB")
        self.text, self.characters, self.is_split = text, count_characters(text), False
        self.sentences = self.removed_lines = 0
        self.has_lorem_ipsum = self.has_curly_bracket = False
        return 0

    cdef Words words(self):
        """The text is split when a rule first asks."""
        if not self.is_split:
            self._words.reset(self.text)
            self._words.add_text(self.text)
            self.is_split = True
        return self._words
