# What the rules measure. A share of nothing is NaN, which fails no rule.

cdef enum Measure:
    FILLED, CHARS, WORDS, MEAN_WORD_LENGTH, HASHES, ELLIPSES, BULLET_LINES, ELLIPSIS_LINES, ALPHABETIC_WORDS, STOP_WORDS
    DUPLICATE_PARAGRAPHS, DUPLICATE_PARAGRAPH_CHARS, DUPLICATE_LINES, DUPLICATE_LINE_CHARS, TOP_NGRAM, DUPLICATE_NGRAM
    CLEAN, LOREM, CURLY_BRACKET, SENTENCES
    PUNCTUATED_LINES, SHORT_LINES, REPEATED_LINE_CHARS, NEWLINES_PER_WORD

MEASURES = {
    "filled": FILLED,
    "chars": CHARS,
    "words": WORDS,
    "mean_word_length": MEAN_WORD_LENGTH,
    "hashes": HASHES,
    "ellipses": ELLIPSES,
    "bullet_lines": BULLET_LINES,
    "ellipsis_lines": ELLIPSIS_LINES,
    "alphabetic_words": ALPHABETIC_WORDS,
    "stop_words": STOP_WORDS,
    "duplicate_paragraphs": DUPLICATE_PARAGRAPHS,
    "duplicate_paragraph_chars": DUPLICATE_PARAGRAPH_CHARS,
    "duplicate_lines": DUPLICATE_LINES,
    "duplicate_line_chars": DUPLICATE_LINE_CHARS,
    "top_gram": TOP_NGRAM,
    "duplicate_gram": DUPLICATE_NGRAM,
    "clean": CLEAN,
    "lorem_ipsum": LOREM,
    "curly_bracket": CURLY_BRACKET,
    "sentences": SENTENCES,
    "punctuated_lines": PUNCTUATED_LINES,
    "short_lines": SHORT_LINES,
    "repeated_line_chars": REPEATED_LINE_CHARS,
    "newlines_per_word": NEWLINES_PER_WORD,
}


cdef inline double share(double part, double whole) noexcept:
    return part / whole if whole else NAN


cdef size_t count_words(const Words *words, uint16_t kind) noexcept:
    cdef uint32_t count = 0
    cdef size_t number
    for number in range(words.count):
        count += words.kinds[number] & kind != 0
    return count


cdef double mean_word_length(const Words *words) noexcept:
    cdef uint32_t characters = 0
    cdef size_t number
    for number in range(words.count):
        characters += characters_in(words, number, 1) & -<uint32_t>(words.kinds[number] & NO_SYMBOL != 0)
    return share(characters, count_words(words, NO_SYMBOL))


cdef size_t count_stop_words(Document document, list spaced, list unspaced, double enough) except? 0:
    """Each counts once, and the search ends when there are enough.

    Those of scripts without spaces may stand anywhere, since the ends of words are only estimated there.
    """
    cdef size_t count = 0
    for word in unspaced:
        count += count < enough and contains(document.text, <bytes>word)
    for word in spaced:
        if count >= enough:
            break
        count += has_word(document.words(), <bytes>word, len(<bytes>word) - <size_t>PADDING)
    return count


cdef inline size_t count_ellipses(Span text) noexcept:
    return count_triples(text.start, text.stop, b"...") + count_triples(text.start, text.stop, b"\xe2\x80\xa6")


cdef double share_of_lines(Document document, Measure measure) except? -1:
    """Blank lines count."""
    cdef size_t count = 0, number
    cdef Span line
    document.find_lines()
    for number in range(document.filled_lines):
        line = document.lines[number].text
        if measure == BULLET_LINES:
            count += starts_with(line, b"-") or starts_with(line, b"\xe2\x80\xa2")
        else:
            count += ends_with(line, b"...") or ends_with(line, b"\xe2\x80\xa6")
    return share(count, document.filled_lines + document.blank_lines)


cdef double share_of_filled_lines(Span rest, Measure measure, size_t short_length) noexcept:
    """Only a line feed ends a line here."""
    cdef size_t lines = 0, count = 0
    cdef Span line
    while rest.start < rest.stop:
        line = Span(rest.start, find(rest, c'\n'))
        rest.start = line.stop + (line.stop < rest.stop)
        if size_of(stripped(line)):
            lines += 1
            if measure == PUNCTUATED_LINES:
                count += kinds_of(last_of(line).code) & TERMINAL != 0
            else:
                count += size_of(line) <= 4 * short_length and count_characters(line) <= short_length
    return share(count, lines)


cdef double measured(Document document, Measure measure, size_t n, double most) except? -1:
    """Where the measure is `most` or less, a higher figure up to `most` may stand for it."""
    cdef Span text = document.text
    cdef Repeats repeats
    cdef double bound
    if measure == FILLED:
        return size_of(stripped(text)) > 0
    if measure == CHARS:
        return document.characters
    if measure == WORDS:
        return count_words(document.words(), NO_SYMBOL)
    if measure == MEAN_WORD_LENGTH:
        return mean_word_length(document.words())
    if measure == HASHES:
        return share(count_of(text, c'#'), document.word_count())
    if measure == ELLIPSES:
        return share(count_ellipses(text), document.word_count())
    if measure == NEWLINES_PER_WORD:
        return share(document.line_feeds, document.word_count())
    if measure == ALPHABETIC_WORDS:
        return share(count_words(document.words(), LETTER), document.word_count())
    if measure in (BULLET_LINES, ELLIPSIS_LINES):
        return share_of_lines(document, measure)
    if measure in (PUNCTUATED_LINES, SHORT_LINES):
        return share_of_filled_lines(text, measure, n)
    if measure in (DUPLICATE_PARAGRAPHS, DUPLICATE_LINES):
        repeats = repeats_of(document, LINES if measure == DUPLICATE_LINES else PARAGRAPHS)
        return share(repeats.repeated, repeats.pieces)
    if measure in (DUPLICATE_PARAGRAPH_CHARS, DUPLICATE_LINE_CHARS):
        repeats = repeats_of(document, LINES if measure == DUPLICATE_LINE_CHARS else PARAGRAPHS)
        return share(repeats.characters, document.characters)
    if measure == REPEATED_LINE_CHARS:
        return share(repeats_of(document, FILLED_LINES).characters, document.characters - document.line_feeds)
    if measure == TOP_NGRAM:
        bound = share(top_ngram_bound(document, n), document.characters)
        return bound if bound <= most else share(top_ngram_characters(document, n), document.characters)
    if measure == DUPLICATE_NGRAM:
        bound = share(repeated_ngram_bound(document, n), document.characters)
        return bound if bound <= most else share(repeated_ngram_characters(document, n), document.characters)
    if measure == LOREM:
        return document.has_lorem_ipsum
    if measure == CURLY_BRACKET:
        return document.has_curly_bracket
    return document.sentences
