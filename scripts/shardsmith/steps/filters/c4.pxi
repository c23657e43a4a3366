# C4's pass over the lines of a document, which removes some and counts the sentences of the others.

cdef struct Cleaning:
    # The settings of the same names.
    size_t min_line_words
    size_t max_word_length
    bint remove_citations
    bint remove_unpunctuated_lines
    bint remove_javascript_lines
    bint remove_policy_lines
    bint drop_lorem_ipsum
    bint drop_curly_bracket

cdef enum:
    PHRASE_COUNT = 8
    LOREM_IPSUM = 1
    JAVASCRIPT = 2
    POLICIES = 0xFC

# `may_offend_c4` must know of each.
cdef const char *PHRASES[PHRASE_COUNT]
PHRASES[:] = [
    b"lorem ipsum", b"javascript",
    b"terms of use", b"privacy policy", b"cookie policy", b"uses cookies", b"use of cookies", b"use cookies",
]
cdef uint8_t PHRASES_BY_START[1 << 15]  # a bit for each phrase, by the key of its first three letters


cdef inline uint32_t next_key(uint32_t key, uint8_t byte) noexcept:
    """A letter's low five bits are the same in both cases."""
    return (key << 5 | byte & 31) & 0x7FFF


for phrase in range(PHRASE_COUNT):
    PHRASES_BY_START[next_key(next_key(next_key(0, PHRASES[phrase][0]), PHRASES[phrase][1]), PHRASES[phrase][2])] |= 1 << phrase


cdef bint starts_in_any_case(Span text, const char *phrase) noexcept:
    cdef Character character
    cdef uint32_t code
    while phrase[0] and text.start < text.stop:
        character = first_of(text.start, text.stop)
        code = character.code | 0x20 if c'A' <= character.code <= c'Z' else character.code
        if (c'k' if code == 0x212A else code) != <uint32_t>phrase[0]:  # the Kelvin sign's lower case is k
            return False
        text.start += character.size
        phrase += 1
    return not phrase[0]


cdef int phrases_in(Span line) noexcept:
    cdef uint32_t key = 0
    cdef int found = 0, phrase
    cdef size_t place
    for place in range(size_of(line)):
        key = next_key(key, line.start[place])
        if PHRASES_BY_START[key] and place >= 2:
            for phrase in range(PHRASE_COUNT):
                if PHRASES_BY_START[key] >> phrase & 1:
                    found |= starts_in_any_case(Span(line.start + place - 2, line.stop), PHRASES[phrase]) << phrase
    return found


cdef size_t citation_size(Span text) noexcept:
    """Of [12], [], [edit] or [citation needed] at the start of a text that starts with a bracket; otherwise 0."""
    cdef const uint8_t *at = text.start + 1
    cdef Character character
    if starts_with(text, b"[edit]") or starts_with(text, b"[citation needed]"):
        at = find(text, c']')
    while at < text.stop:
        character = first_of(at, text.stop)
        if not kinds_of(character.code) & DECIMAL:
            return at + 1 - text.start if at[0] == c']' else 0
        at += character.size
    return 0


cdef Span copy_line(Span line, uint8_t *target, bint without_citations) noexcept:
    cdef uint8_t *end = target
    cdef const uint8_t *bracket
    cdef size_t citation
    while line.start < line.stop:
        bracket = find(line, c'[') if without_citations else line.stop
        citation = citation_size(Span(bracket, line.stop)) if bracket < line.stop else 0
        if bracket < line.stop and not citation:
            bracket += 1
        memcpy(end, line.start, bracket - line.start)
        end += bracket - line.start
        line.start = bracket + citation
    return Span(target, end)


cdef inline bint is_punctuated(Span line) noexcept:
    return size_of(line) and (line.stop - 1)[0] in b".?!\"'" and not ends_with(line, b"...")


cdef inline bint ends_unspaced_sentence(Span line, Splitter splitter) noexcept:
    """Full stops and closing quotes of Chinese, Japanese, Khmer and Burmese. Thai and Lao have no sign of their own."""
    return size_of(line) and last_of(line).code in (
        0x3002, 0xFF01, 0xFF0E, 0xFF1F, 0xFF61, 0x300D, 0x300F, 0x201D, 0x17D4, 0x17D5, 0x104B
    ) and splitter.is_unspaced()


cdef bint has_fitting_words(const Line *line, const Words *words, Splitter splitter, const Cleaning *settings) noexcept:
    """To C4 a word is a whole chunk, except in scripts without spaces."""
    cdef bint may_be_too_long = size_of(line.text) > settings.max_word_length
    cdef size_t chunks = 0, length = 0, number
    for number in range(line.first_word, line.first_word + line.word_count):
        if words.kinds[number] & AFTER_SPACE or (words.kinds[number] & UNSPACED and splitter.is_unspaced()):
            chunks, length = chunks + 1, 0
        length += characters_in(words, number, 1)
        if length > settings.max_word_length:
            return False
        if chunks >= settings.min_line_words and not may_be_too_long:
            return True
    return chunks >= settings.min_line_words


cdef int clean(Document document, const Cleaning *settings, double enough_sentences) except -1:
    """Makes the lines that are kept the document's text. Only a line that has lost a citation is split again."""
    cdef Words *words = document.words()
    cdef Splitter splitter = document.splitter
    cdef uint8_t *target = <uint8_t *>document.cleaned.reserve(size_of(document.text) + 1)
    cdef uint8_t *end = target
    cdef Line line
    cdef Span copy
    cdef size_t number, kept_words = 0
    cdef bint is_suspect
    cdef int phrases
    cdef bint keeps_blank_lines = not settings.min_line_words and not settings.remove_unpunctuated_lines
    document.sentences = document.blank_lines if keeps_blank_lines else 0
    for number in range(document.filled_lines):
        line = document.lines[number]
        if keeps_blank_lines:
            memset(end, c'\n', line.blank_lines_before)
            end += line.blank_lines_before
        document.removed_lines += 1
        if not has_fitting_words(&line, words, splitter, settings):
            continue
        is_suspect = may_offend_c4(line.text.start, line.text.stop)
        copy = copy_line(line.text, end, is_suspect and settings.remove_citations)
        if settings.remove_unpunctuated_lines and not (is_punctuated(copy) or ends_unspaced_sentence(copy, splitter)):
            continue
        if is_suspect:
            phrases = phrases_in(copy)
            if settings.drop_lorem_ipsum and phrases & LOREM_IPSUM:
                document.has_lorem_ipsum = True
                return 0
            if settings.remove_javascript_lines and phrases & JAVASCRIPT:
                continue
            if settings.drop_curly_bracket and find(copy, c'{') < copy.stop:
                document.has_curly_bracket = True
                return 0
            if settings.remove_policy_lines and phrases & POLICIES:
                continue
        document.removed_lines -= 1
        if size_of(copy) != size_of(line.text):
            splitter.add_line(&line, copy)
        kept_words += line.word_count
        if document.sentences < enough_sentences:
            document.sentences += count_sentences(words, line.first_word, line.word_count)
        end += size_of(copy) + 1
        (end - 1)[0] = c'\n'
    document.set_text(stripped(Span(target, end)))
    document._word_count = kept_words
    return 0
