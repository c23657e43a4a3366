# Splits lines into words. A chunk takes the first of three ways that is open to it, and all give the same words:
# plain_words.h, a cache of the chunks that were met lately, or the rules of chunks.pxi and unspaced.pxi.

cdef enum:
    CACHE_BITS = 12  # A larger cache leaves the processor's own, and is slower.
    CACHED_BYTES = 31
    CACHED_WORDS = 7

cdef struct Line:
    Span text  # stripped
    uint32_t blank_lines_before  # since the last that was filled
    uint32_t first_word
    uint32_t word_count

cdef struct CachedChunk:
    # It is as large as a line of the processor's cache.
    uint64_t key[4]  # its bytes, then zeros, and its size in the last byte
    uint16_t kinds[CACHED_WORDS]
    uint8_t bytes_to_end[CACHED_WORDS]
    uint8_t characters_to_end[CACHED_WORDS]
    uint8_t word_count

cdef uint8_t KEY_MASKS[64]  # 32 bytes from the place 32 - n on keep n bytes of a key
memset(KEY_MASKS, 0xFF, 32)


cdef prepare_plain_words():
    PLAIN_KINDS[c'a'] = kinds_of(c'a') | AFTER_SPACE
    PLAIN_KINDS[c','], PLAIN_KINDS[c'.'] = kinds_of(c','), kinds_of(c'.')
    for words in english.exceptions():
        chunk = "".join(words)
        letters = chunk.rstrip(",.")
        if letters.isascii() and letters.isalpha():
            set_not_plain(padded(letters), len(letters), ALONE if letters == chunk else BEFORE_MARK)


prepare_plain_words()


@cython.final
cdef class Splitter:
    cdef Words words
    cdef Buffer joined, bytes_before, characters_before, kinds, places
    cdef Splitting splitting
    cdef void *cache_memory
    cdef CachedChunk *cache
    cdef Span document
    cdef int8_t _is_unspaced  # -1 until a chunk needs to know

    def __cinit__(self, splitting):
        self.splitting = splitting._asdict()
        self.joined, self.kinds, self.places = Buffer(), Buffer(), Buffer()
        self.bytes_before, self.characters_before = Buffer(), Buffer()
        self.make_room(0, 0)
        self.cache_memory = calloc((1 << CACHE_BITS) + 1, sizeof(CachedChunk))
        if not self.cache_memory:
            raise MemoryError
        self.cache = <CachedChunk *>(<size_t>self.cache_memory + 63 & ~<size_t>63)

    def __dealloc__(self):
        free(self.cache_memory)

    cdef inline void start(self, Span document) noexcept:
        self.document, self._is_unspaced = document, -1

    cdef inline void forget_words(self) noexcept:
        self.words.count = self.words.bytes_before[0] = self.words.characters_before[0] = 0

    cdef bint is_unspaced(self) noexcept:
        if self._is_unspaced < 0:
            self._is_unspaced = is_unspaced(self.document)
        return self._is_unspaced

    cdef inline int make_room(self, size_t words, size_t size) except -1:
        self.words.joined = <uint8_t *>self.joined.reserve(size)
        self.words.bytes_before = <uint32_t *>self.bytes_before.reserve(4 * words)
        self.words.characters_before = <uint32_t *>self.characters_before.reserve(4 * words)
        self.words.kinds = <uint16_t *>self.kinds.reserve(2 * words)
        return 0

    cdef int add_line(self, Line *line, Span text) except -1:
        """Adds the words of `text`, and notes in `line` where they are."""
        cdef Words *words = &self.words
        self.make_room(words.count + size_of(text), words.bytes_before[words.count] + size_of(text))
        line.first_word = words.count
        while text.start < text.stop:
            if text.start[0] < 0x80:
                text.start = add_plain_words(words, text.start, text.stop)
            if text.start < text.stop:
                text.start = self.add_through_cache(text)
        line.word_count = words.count - line.first_word
        return 0

    cdef inline const uint8_t *add_through_cache(self, Span text) except NULL:
        """Adds the first chunk, and returns where the text goes on."""
        cdef size_t size = size_to_space(text.start, text.stop), first = self.words.count, number
        if not 0 < size <= CACHED_BYTES:
            return self.add_by_rules(text)
        cdef uint64_t key[4]
        for number in range(4):
            key[number] = load64(text.start + 8 * number) & load64(KEY_MASKS + 32 - size + 8 * number)
        key[3] |= <uint64_t>size << 56
        cdef CachedChunk *chunk = &self.cache[mixed(key[0] + key[2] * BASE, key[1] + key[3]) * BASE >> 64 - CACHE_BITS]
        if not (chunk.key[0] ^ key[0] | chunk.key[1] ^ key[1] | chunk.key[2] ^ key[2] | chunk.key[3] ^ key[3]):
            add_cached(&self.words, chunk, text.start)
            return text.start + size + (size < size_of(text))
        cdef const uint8_t *rest = self.add_by_rules(text)
        # Other white space than a space may have ended the chunk early.
        cdef bint is_whole = size_of(text_of(&self.words, first, self.words.count - first)) == size
        if is_whole and remember(chunk, &self.words, first):
            memcpy(chunk.key, key, sizeof(key))
        return rest

    cdef const uint8_t *add_by_rules(self, Span text) except NULL:
        """Adds the first chunk, and returns where the text goes on after one character of white space."""
        cdef const uint8_t *at = text.start
        cdef Place *places = <Place *>self.places.reserve(sizeof(Place))
        cdef size_t count = 0, space = 0
        cdef Character character
        cdef uint32_t kinds, all_kinds = 0
        while at < text.stop:
            character = first_of(at, text.stop)
            kinds = kinds_of(character.code)
            if kinds & SPACE:
                space = character.size
                break
            places = <Place *>self.places.reserve((count + 2) * sizeof(Place))
            places[count] = Place(at, character.code, kinds, False)
            all_kinds |= kinds
            count += 1
            at += character.size
        places[count] = Place(at, 0, 0, True)
        if self.splitting.punctuation or (all_kinds & UNSPACED and self.is_unspaced()):
            mark_unspaced_words(places, places + count, &self.splitting)
        else:
            mark_words(places, places + count, &self.splitting)
        if self.splitting.elisions or self.splitting.particles:
            mark_affixes(places, places + count, &self.splitting)
        add_marked(&self.words, places, count)
        return at + space


cdef inline void add_marked(Words *words, const Place *places, size_t count) noexcept:
    cdef size_t last = words.count, number
    cdef uint32_t size = words.bytes_before[last], characters = words.characters_before[last]
    cdef uint16_t kinds = AFTER_SPACE
    memcpy(words.joined + size, places.start, places[count].start - places.start)
    for number in range(1, count + 1):
        # Each character is written as if it ended the word, which spares a branch.
        kinds |= places[number - 1].kinds
        words.kinds[last] = kinds
        words.bytes_before[last + 1] = size + (places[number].start - places.start)
        words.characters_before[last + 1] = characters + number
        last += places[number].starts_word
        kinds &= places[number].starts_word - 1
    words.count = last


cdef inline void add_cached(Words *words, const CachedChunk *chunk, const uint8_t *text) noexcept:
    cdef size_t first = words.count, number
    cdef uint32_t size = words.bytes_before[first], characters = words.characters_before[first]
    cdef CachedChunk own = chunk[0]  # The compiler knows that no write changes a copy.
    memcpy(words.joined + size, text, CACHED_BYTES + 1)
    memcpy(words.kinds + first, own.kinds, sizeof(own.kinds))
    for number in range(CACHED_WORDS):
        words.bytes_before[first + 1 + number] = size + own.bytes_to_end[number]
        words.characters_before[first + 1 + number] = characters + own.characters_to_end[number]
    words.count += own.word_count


cdef inline bint remember(CachedChunk *chunk, const Words *words, size_t first) noexcept:
    """Stores the words from `first` on, unless they are too many or depend on the rest of their document."""
    cdef size_t count = words.count - first, number
    if count > CACHED_WORDS:
        return False
    for number in range(count):
        if words.kinds[first + number] & UNSPACED:
            return False
    for number in range(count):
        chunk.kinds[number] = words.kinds[first + number]
        chunk.bytes_to_end[number] = size_of(text_of(words, first, number + 1))
        chunk.characters_to_end[number] = characters_in(words, first, number + 1)
    chunk.word_count = count
    return True
