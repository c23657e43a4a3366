# Characters of UTF-8 text, and their kinds. White space, letters and line ends are those of Python's `str`.

cdef enum:
    KNOWN = 1
    SPACE = 1 << 1
    LETTER = 1 << 2
    LOWER = 1 << 3  # a letter without case is both
    UPPER = 1 << 4
    DECIMAL = 1 << 5
    TERMINAL = 1 << 6  # ends a sentence
    NO_SYMBOL = 1 << 7  # a word without any such character is a symbol to the Gopher rules
    NO_PUNCTUATION = 1 << 8  # by its Unicode category
    QUOTE = 1 << 9
    MARK = 1 << 10  # other punctuation that is split from both ends of a word
    PICTURE = 1 << 11  # is split off anywhere
    PREFIX = 1 << 12
    SUFFIX = 1 << 13
    AFTER_SPACE = 1 << 14  # of a word only
    UNSPACED = 1 << 15  # a letter or a combining mark of a script without spaces

cdef struct Character:
    uint32_t code
    uint32_t size

cdef struct Span:
    const uint8_t *start
    const uint8_t *stop

cdef uint16_t KINDS[0x200000]  # filled as characters are met

cdef object QUOTES = "'\"`,´‘’‚“”„«»「」『』（）〔〕【】《》〈〉⟦⟧"
cdef object MARKS = ",:;!?()[]{}<>_#*&…¿¡·。？！，、；：～।،؛؟۔٪"
cdef object SYMBOLS = string.punctuation + "«´»–—’“”„…∶━►、〈〉《》「」【】％（），１：；～"

# Unicode's Sentence_Terminal, and three Khmer signs.
cdef object TERMINALS = frozenset([
    code
    for span in """21 2E 3F 589 61D-61F 6D4 700-702 7F9 837 839 83D-83E 964-965 104A-104B 1362 1367-1368 166E 1735-1736
    17D4-17D6 17D9-17DA 1803 1809 1944-1945 1AA8-1AAB 1B5A-1B5B 1B5E-1B5F 1B7D-1B7E 1C3B-1C3C 1C7E-1C7F 203C-203D
    2047-2049 2E2E 2E3C 2E53-2E54 3002 A4FF A60E-A60F A6F3 A6F7 A876-A877 A8CE-A8CF A92F A9C8-A9C9 AA5D-AA5F AAF0-AAF1
    ABEB FE52 FE56-FE57 FF01 FF0E FF1F FF61 10A56-10A57 10F55-10F59 10F86-10F89 11047-11048 110BE-110C1 11141-11143
    111C5-111C6 111CD 111DE-111DF 11238-11239 1123B-1123C 112A9 1144B-1144C 115C2-115C3 115C9-115D7 11641-11642
    1173C-1173E 11944 11946 11A42-11A43 11A9B-11A9C 11C41-11C42 11EF7-11EF8 11F43-11F44 16A6E-16A6F 16AF5 16B37-16B38
    16B44 16E98 1BC9F 1DA88""".split()
    for code in range(int(span.split("-")[0], 16), int(span.rpartition("-")[2], 16) + 1)
])


cdef uint16_t classify(uint32_t code) noexcept:
    cdef object character = chr(min(code, 0x10FFFF))
    cdef object category = unicodedata.category(character)
    cdef uint16_t kinds = KNOWN
    if character.isspace():
        kinds |= SPACE
    if character.isalpha():
        kinds |= LETTER | (0 if character.isupper() else LOWER) | (0 if character.islower() else UPPER)
    if character.isdecimal():
        kinds |= DECIMAL
    if code in TERMINALS:
        kinds |= TERMINAL
    elif character not in SYMBOLS and category != "Cc":
        kinds |= NO_SYMBOL
    if not category.startswith("P"):
        kinds |= NO_PUNCTUATION
    if character in QUOTES:
        kinds |= QUOTE
    if character in MARKS:
        kinds |= MARK
    if category == "So":
        kinds |= PICTURE
    if kinds & (QUOTE | MARK | PICTURE) or character in "–—":
        kinds |= PREFIX | SUFFIX
    if character in "§%=" or (category == "Sc" and character not in "¢¤"):
        kinds |= PREFIX
    if script_of(code) != SPACED and category[0] in "LM":
        kinds |= UNSPACED
    KINDS[code] = kinds
    return kinds


cdef inline uint16_t kinds_of(uint32_t code) noexcept:
    return KINDS[code] if KINDS[code] else classify(code)


cdef inline Character first_of(const uint8_t *start, const uint8_t *stop) noexcept:
    """A byte that starts no whole character is U+FFFD."""
    cdef uint32_t code = start[0], size, place
    if code < 0x80:
        return Character(code, 1)
    size = 2 if code < 0xE0 else 3 if code < 0xF0 else 4
    if code < 0xC0 or size > stop - start:
        return Character(0xFFFD, 1)
    code &= 0x7F >> size
    for place in range(1, size):
        if start[place] & 0xC0 != 0x80:
            return Character(0xFFFD, 1)
        code = code << 6 | start[place] & 0x3F
    return Character(code, size)


cdef inline Character last_of(Span text) noexcept:
    cdef const uint8_t *start = text.stop - 1
    while start > text.start and text.stop - start < 4 and start[0] & 0xC0 == 0x80:
        start -= 1
    cdef Character last = first_of(start, text.stop)
    return last if start + last.size == text.stop else Character(0xFFFD, 1)


cdef inline size_t size_of(Span text) noexcept:
    return text.stop - text.start


cdef inline size_t count_characters(Span text) noexcept:
    """Every byte starts one, except for those from 0x80 to 0xBF."""
    return size_of(text) - count_bytes(text.start, text.stop, 0x3F, 0xBF)


cdef inline size_t count_of(Span text, uint8_t byte) noexcept:
    return count_bytes(text.start, text.stop, 0, byte)


cdef bint contains(Span text, const char *wanted) noexcept:
    while text.start < text.stop and not starts_with(text, wanted):
        text.start = find(Span(text.start + 1, text.stop), wanted[0])
    return text.start < text.stop


cdef inline const uint8_t *find(Span text, uint8_t byte) noexcept:
    """The end of the text if the byte is not in it."""
    if text.start < text.stop and text.start[0] == byte:
        return text.start
    cdef const uint8_t *found = <const uint8_t *>memchr(text.start, byte, size_of(text))
    return found if found else text.stop


cdef inline bint starts_with(Span text, const char *start) noexcept:
    return size_of(text) >= strlen(start) and memcmp(text.start, start, strlen(start)) == 0


cdef inline bint ends_with(Span text, const char *end) noexcept:
    return size_of(text) >= strlen(end) and memcmp(text.stop - strlen(end), end, strlen(end)) == 0


cdef inline Span stripped(Span text) noexcept:
    if text.start == text.stop or (c' ' < text.start[0] < 0x80 and c' ' < (text.stop - 1)[0] < 0x80):
        return text
    return without_outer_space(text)


cdef Span without_outer_space(Span text) noexcept:
    cdef Character character
    while text.start < text.stop:
        character = first_of(text.start, text.stop)
        if not kinds_of(character.code) & SPACE:
            break
        text.start += character.size
    while text.start < text.stop:
        character = last_of(text)
        if not kinds_of(character.code) & SPACE:
            break
        text.stop -= character.size
    return text


cdef inline Span take_line(Span *rest) noexcept:
    """The first line of `rest` as `str.splitlines` gives it. `rest` moves on to the next."""
    cdef const uint8_t *start = rest.start
    cdef const uint8_t *at = start if start[0] == c'\n' else find_control(start, rest.stop)
    cdef Character character
    while at < rest.stop:
        character = first_of(at, rest.stop)
        if character.code in (0x0A, 0x0B, 0x0C, 0x0D, 0x1C, 0x1D, 0x1E, 0x85, 0x2028, 0x2029):
            rest.start = at + (2 if starts_with(Span(at, rest.stop), b"\r\n") else character.size)
            return Span(start, at)
        at = find_control(at + character.size, rest.stop)
    rest.start = at
    return Span(start, at)
