# Measures how much of a document lies in its most frequent n-gram.

cdef enum:
    BOUND_WORDS = 4  # One bound holds for all n-grams up to this length.


cdef Py_ssize_t top_ngram_bound(Document document, size_t n) except -1:
    """Never less than `top_ngram_characters`, and for nearly all prose far below the rules' thresholds.

    An n-gram is no more frequent than its first two words. Those are counted by a short hash, which can only add.
    """
    if not 2 <= n <= BOUND_WORDS:
        return top_ngram_characters(document, n)
    if document.top_bound >= 0:
        return document.top_bound
    cdef Words words = document.words()[0]
    cdef int bits = bits_for(2 * words.count)
    cdef uint32_t *counts = <uint32_t *>document.table.zeros(<size_t>4 << bits)
    cdef size_t number, slot, characters, bound = 0
    cdef Span pair
    for number in range(1, BOUND_WORDS):  # The last n-grams end early, with the text. The array has room for these.
        words.characters_before[words.count + number] = words.characters_before[words.count]
    for number in range(max(words.count, 1) - 1):
        pair = text_of(&words, number, 2)
        slot = head_of(pair.start, size_of(pair)) * BASE >> 64 - bits
        counts[slot] += 1
        characters = characters_in(&words, number, BOUND_WORDS) + BOUND_WORDS - 1
        bound = max(bound, counts[slot] * characters)
    document.top_bound = bound
    return bound


cdef Py_ssize_t top_ngram_characters(Document document, size_t n) except -1:
    """In all occurrences of the most frequent n-gram, with spaces between its words. The first wins a tie."""
    cdef Words *words = document.words()
    if words.count < n:
        return 0
    cdef size_t ngrams = words.count - n + 1, number, word, first, top = 0
    cdef Seen seen = empty_set(document.table, ngrams)
    cdef uint64_t *hashes = <uint64_t *>document.scratch.reserve(8 * words.count + 4 * ngrams)
    cdef uint32_t *counts = <uint32_t *>(hashes + words.count)
    cdef uint32_t most = 1
    cdef uint64_t hash
    for word in range(words.count):
        hashes[word] = hash_of(text_of(words, word, 1))
    for number in range(ngrams):
        hash = 0
        for word in range(number, number + n):
            hash = hash * BASE + hashes[word]
        first = first_with(&seen, hash, number)
        if first == number:
            counts[number] = 1
            continue
        counts[first] += 1
        if counts[first] > most or (counts[first] == most and first < top):
            top, most = first, counts[first]
    return <Py_ssize_t>(characters_in(words, top, n) + n - 1) * most
