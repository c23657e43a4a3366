# Measures how much of a document lies in repeated n-grams. One quick pass over the words serves all lengths of a kind.

cdef enum:
    BOUND_WORDS = 4  # one bound holds for the top n-grams up to this length
    PREFIX_BYTES = 16


cdef Py_ssize_t top_ngram_bound(Document document, size_t n) except -1:
    """Never less than `top_ngram_characters`, and for nearly all prose far below the rules' thresholds.

    An n-gram is no more frequent than its first two words. Those are counted by a short hash, which can only add.
    """
    if n < 2:
        return top_ngram_characters(document, n)
    if n <= document.top_bound_n:
        return document.top_bound
    n = max(n, <size_t>BOUND_WORDS)
    cdef Words words = document.words()[0]
    cdef int bits = bits_for(2 * words.count)
    cdef uint32_t *counts = <uint32_t *>document.table.zeros(<size_t>4 << bits)
    cdef size_t number, slot, characters, bound = 0
    cdef Span pair
    for number in range(max(words.count, 1) - 1):
        pair = text_of(&words, number, 2)
        slot = head_of(pair.start, size_of(pair)) * BASE >> 64 - bits
        counts[slot] += 1
        characters = words.characters_before[min(number + n, words.count)] - words.characters_before[number] + n - 1
        bound = max(bound, counts[slot] * characters)
    document.top_bound, document.top_bound_n = bound, n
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


cdef int find_candidates(Document document, size_t n) except -1:
    """Lists the words at which an n-gram of this length or more may start that is also found elsewhere.

    N-grams are compared without spaces, so equal ones may be split differently. But either they are shorter than
    PREFIX_BYTES, or so many bytes from their starts are the same.
    """
    if 0 < document.candidates_n <= n:
        return 0
    cdef Words words = document.words()[0]
    cdef size_t ngrams = max(words.count + 1, n) - n, number, count = 0
    cdef int bits = min(32, bits_for(max(4 * ngrams, min(16 * ngrams, <size_t>1 << 18))))
    cdef uint8_t *met = <uint8_t *>document.table.zeros(<size_t>1 << bits)  # a bit for each time, up to eight
    cdef uint32_t *slots = <uint32_t *>document.scratch.reserve(4 * ngrams)
    cdef uint32_t *candidates = <uint32_t *>document.candidates.reserve(4 * ngrams)
    cdef const uint8_t *start
    cdef size_t slot
    for number in range(ngrams):
        start = words.joined + words.bytes_before[number]
        slots[number] = slot = load64(start) * BASE + load64(start + 8) * SALT >> 64 - bits
        met[slot] = 2 * met[slot] + 1
    for number in range(ngrams):
        candidates[count] = number
        count += (met[slots[number]] > 1) | (size_of(text_of(&words, number, n)) < PREFIX_BYTES)
    document.candidate_count, document.candidates_n = count, n
    return 0


cdef Py_ssize_t repeated_ngram_bound(Document document, size_t n) except -1:
    """Never less than `repeated_ngram_characters`: the characters in n-grams whose two ends were seen before.

    Each search leaves a stamp of its own in the table, which so is never cleared. An old stamp can only add.
    """
    find_candidates(document, n)
    document.stamp = document.stamp % 255 + 1
    cdef Words words = document.words()[0]
    cdef const uint32_t *candidates = <uint32_t *>document.candidates.data
    cdef uint8_t *stamps = document.stamps
    cdef uint8_t stamp = document.stamp
    cdef size_t count = document.candidate_count, number, word, size, slot
    cdef uint32_t characters = 0, covered = 0, end, if_seen
    cdef Span ngram
    while count and candidates[count - 1] + n > words.count:
        count -= 1
    for number in range(count):
        word = candidates[number]
        ngram = text_of(&words, word, n)
        size = min(size_of(ngram), <size_t>8)
        slot = head_of(ngram.start, size) * BASE + head_of(ngram.stop - size, size) * SALT >> 64 - STAMP_BITS
        if_seen = -<uint32_t>(stamps[slot] == stamp)
        stamps[slot] = stamp
        end = words.characters_before[word + n]
        characters += end - max(covered, words.characters_before[word]) & if_seen
        covered = max(covered, end & if_seen)
    return characters


cdef Py_ssize_t repeated_ngram_characters(Document document, size_t n) except -1:
    """In n-grams that were seen before, without spaces. The search goes on after the end of each."""
    cdef Words words = document.words()[0]
    if words.count < n:
        return 0
    find_candidates(document, n)
    cdef const uint32_t *candidates = <uint32_t *>document.candidates.data
    cdef Seen seen = empty_set(document.table, document.candidate_count)
    cdef size_t number, word, resume = 0, characters = 0
    for number in range(document.candidate_count):
        word = candidates[number]
        if resume <= word <= words.count - n and first_with(&seen, hash_of(text_of(&words, word, n)), number) != number:
            characters += characters_in(&words, word, n)
            resume = word + n
    return characters
