# Measures how much of a document is repeated.

cdef enum Pieces:
    PARAGRAPHS
    LINES  # with an empty one before a first line end, and after a last
    FILLED_LINES

cdef struct Repeats:
    size_t pieces
    size_t repeated
    size_t characters  # of those that are repeated

cdef struct Sum:
    # Of all words before one.
    uint64_t hash
    uint32_t size
    uint32_t characters


cdef Repeats repeats_of(Document document, Pieces pieces) except *:
    cdef Span rest = stripped(document.text) if pieces == PARAGRAPHS else document.text
    cdef Seen seen = empty_set(document.table, count_of(rest, b"\n") + 1)
    cdef Repeats found = Repeats(0, 0, 0)
    cdef Span piece
    while True:
        piece = Span(rest.start, find(rest, c'\n'))
        while pieces == PARAGRAPHS and piece.stop < rest.stop and not starts_with(Span(piece.stop, rest.stop), b"\n\n"):
            piece.stop = find(Span(piece.stop + 1, rest.stop), c'\n')
        if pieces != FILLED_LINES or size_of(stripped(piece)):
            if first_with(&seen, line_hash(piece), found.pieces) != found.pieces:
                found.repeated += 1
                found.characters += count_characters(piece)
            found.pieces += 1
        if piece.stop == rest.stop:
            return found
        rest.start = piece.stop
        while rest.start < rest.stop and rest.start[0] == c'\n':
            rest.start += 1


cdef Sum *running_sums(Document document, bint with_spaces) except NULL:
    cdef Words words = document.words()
    cdef Sum *sums = <Sum *>document.sums.reserve((words.count + 1) * sizeof(Sum))
    cdef Sum total = Sum(0, 0, 0)
    cdef Word *word
    cdef size_t number
    for number in range(words.count):
        sums[number], word = total, &words.items[number]
        total.hash = total.hash * power(word.size + with_spaces) + (extended(word.hash, c' ') if with_spaces else word.hash)
        total.size += word.size + with_spaces
        total.characters += word.characters + with_spaces
    sums[words.count] = total
    return sums


cdef inline uint64_t ngram_hash(const Sum *first, size_t n) noexcept:
    return first[n].hash - first.hash * power(first[n].size - first.size)


cdef Py_ssize_t top_ngram_characters(Document document, size_t n) except -1:
    """In all occurrences of the most frequent n-gram, with spaces between its words. The first wins a tie."""
    if document.words().count < n:
        return 0
    cdef size_t ngrams = document.words().count - n + 1, number, first, top = 0
    cdef Sum *sums = running_sums(document, True)
    cdef Seen seen = empty_set(document.table, ngrams)
    cdef uint32_t *counts = <uint32_t *>document.counts.reserve(4 * ngrams)
    cdef uint32_t most = 1
    for number in range(ngrams):
        first = first_with(&seen, ngram_hash(sums + number, n), number)
        if first == number:
            counts[number] = 1
            continue
        counts[first] += 1
        if counts[first] > most or (counts[first] == most and first < top):
            top, most = first, counts[first]
    return <Py_ssize_t>(sums[top + n].characters - sums[top].characters - 1) * most


cdef Py_ssize_t repeated_ngram_characters(Document document, size_t n) except -1:
    """In n-grams that were seen before, without spaces. The search goes on after the end of each."""
    cdef size_t count = document.words().count, number = 0, characters = 0
    cdef Sum *sums = running_sums(document, False)
    cdef Seen seen = empty_set(document.table, count)
    while number + n <= count:
        if first_with(&seen, ngram_hash(sums + number, n), number) == number:
            number += 1
        else:
            characters += sums[number + n].characters - sums[number].characters
            number += n
    return characters
