# Questions about the `Words` of a document.

cdef inline Span text_of(const Words *words, size_t first, size_t count) noexcept:
    """Without white space."""
    return Span(words.joined + words.bytes_before[first], words.joined + words.bytes_before[first + count])


cdef inline uint32_t characters_in(const Words *words, size_t first, size_t count) noexcept:
    return words.characters_before[first + count] - words.characters_before[first]


cdef bint has_word(const Words *words, const uint8_t *wanted, size_t size) noexcept:
    cdef uint64_t head = head_of(wanted, size)
    cdef size_t number
    cdef Span word
    for number in range(words.count):
        word = text_of(words, number, 1)
        if head_of(word.start, size) == head and size_of(word) == size and memcmp(word.start, wanted, size) == 0:
            return True
    return False


cdef size_t count_sentences(const Words *words, size_t first, size_t count) noexcept:
    """A sentence starts at the first word after a full stop, or the like, that is no punctuation."""
    cdef size_t sentences = 1, number
    cdef bint has_ended = False
    for number in range(first, first + count):
        if words.kinds[number] & TERMINAL and characters_in(words, number, 1) == 1:
            has_ended = True
        elif has_ended and words.kinds[number] & NO_PUNCTUATION:
            sentences += 1
            has_ended = False
    return sentences
