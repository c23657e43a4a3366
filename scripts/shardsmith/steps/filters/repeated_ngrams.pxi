# Measures how much of a document lies in n-grams that it has had before.
#
# N-grams are compared without spaces, so equal ones may be split differently. But either they are shorter than
# PREFIX_BYTES, or so many bytes from their starts are the same. Few words start such an n-gram, and one pass finds
# them for all lengths.

cdef enum:
    PREFIX_BYTES = 16


cdef inline bint is_short(const Words *words, size_t first, size_t n) noexcept:
    return size_of(text_of(words, first, n)) < PREFIX_BYTES


cdef int find_candidates(Document document, size_t n) except -1:
    """Lists the words that start a short n-gram, and the twins: those whose prefix may also stand elsewhere."""
    if 0 < document.candidates_n <= n:
        return 0
    cdef Words words = document.words()[0]
    cdef size_t ngrams = max(words.count + 1, n) - n, number, slot, twin_count = 0, short_count = 0
    cdef int bits = min(32, bits_for(max(4 * ngrams, min(16 * ngrams, <size_t>1 << 18))))
    cdef uint8_t *met = <uint8_t *>document.table.zeros(<size_t>1 << bits)  # a bit for each time, up to eight
    cdef uint32_t *slots = <uint32_t *>document.scratch.reserve(4 * ngrams)
    cdef uint32_t *twins = <uint32_t *>document.twins.reserve(4 * ngrams)
    cdef uint32_t *shorts = <uint32_t *>document.shorts.reserve(4 * ngrams)
    cdef const uint8_t *start
    # These loops write every word and count only some, which spares branches that cannot be predicted.
    for number in range(ngrams):
        start = words.joined + words.bytes_before[number]
        slots[number] = slot = load64(start) * BASE + load64(start + 8) * SALT >> 64 - bits
        shorts[short_count] = number
        short_count += is_short(&words, number, n)
        met[slot] = 2 * met[slot] + 1
    for number in range(ngrams):
        twins[twin_count] = number
        twin_count += met[slots[number]] > 1
    document.twin_count, document.short_count, document.candidates_n = twin_count, short_count, n
    return 0


cdef size_t bound_among(const Words *given, size_t n, const uint32_t *firsts, size_t count, Stamps *seen) noexcept:
    """The characters in those of the n-grams whose two ends were seen before."""
    cdef Words words = given[0]
    cdef uint8_t stamp = seen.stamp % 255 + 1
    cdef size_t number, first, slot
    cdef uint32_t characters = 0, covered = 0, end, if_seen
    seen.stamp = stamp
    while count and firsts[count - 1] + n > words.count:
        count -= 1
    for number in range(count):
        first = firsts[number]
        slot = hash_of_ends(text_of(&words, first, n)) >> 64 - STAMP_BITS
        if_seen = -<uint32_t>(seen.slots[slot] == stamp)
        seen.slots[slot] = stamp
        end = words.characters_before[first + n]
        characters += end - max(covered, words.characters_before[first]) & if_seen
        covered = max(covered, end & if_seen)
    return characters


cdef Py_ssize_t repeated_ngram_bound(Document document, size_t n) except -1:
    """Never less than `repeated_ngram_characters`, and seldom much more."""
    find_candidates(document, n)
    cdef Words words = document.words()[0]
    cdef uint32_t *shorts = <uint32_t *>document.shorts.data
    cdef size_t number, first, count = 0
    if n > document.candidates_n:
        for number in range(document.short_count):
            shorts[count] = first = shorts[number]
            count += first + n <= words.count and is_short(&words, first, n)
        document.short_count, document.candidates_n = count, n
    cdef size_t in_shorts = bound_among(&words, n, shorts, document.short_count, &document.stamps)
    return in_shorts + bound_among(&words, n, <uint32_t *>document.twins.data, document.twin_count, &document.stamps)


cdef Py_ssize_t repeated_ngram_characters(Document document, size_t n) except -1:
    """In n-grams that were seen before, without spaces. The search goes on after the end of each."""
    cdef Words *words = document.words()
    cdef Seen seen = empty_set(document.table, words.count)
    cdef size_t number = 0, characters = 0
    while number + n <= words.count:
        if first_with(&seen, hash_of(text_of(words, number, n)), number) == number:
            number += 1
        else:
            characters += characters_in(words, number, n)
            number += n
    return characters
