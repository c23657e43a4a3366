# The rules by which a chunk, which is what stands between white space, is split into words.
#
# Punctuation comes off both its ends, and what remains is split at hyphens and the like, unless it is an address or one
# of the exceptions of english.py. Punctuation marks are words too.

cdef struct Place:
    # A character of a chunk.
    const uint8_t *start
    uint32_t code
    uint16_t kinds
    uint16_t starts_word

cdef struct Splitting:
    # How the words of a language are split. The class of this name in rules.py explains each.
    bint contractions
    bint compounds
    bint ordinals
    bint elisions
    bint particles
    bint punctuation

cdef enum:
    LONGEST_EXCEPTION = 12
    LONGEST_UNIT = 4

cdef set UNITS = {hash_of_string(unit) for unit in english.UNITS}
cdef dict EXCEPTIONS = {}  # by hash: the characters of the first word, or 0 if there is just one
cdef uint8_t MAYBE_EXCEPTION[1 << 13]  # a bit for each of their hashes, which spares most look-ups


cdef inline size_t exception_bit(uint64_t hash) noexcept:
    return hash >> 48


cdef inline bint may_be_exception(uint64_t hash) noexcept:
    return MAYBE_EXCEPTION[exception_bit(hash) >> 3] >> (exception_bit(hash) & 7) & 1


cdef load_exceptions():
    cdef uint64_t hash
    for words in english.exceptions():
        hash = hash_of_string("".join(words))
        EXCEPTIONS[hash] = len(words[0]) if len(words) > 1 else 0
        MAYBE_EXCEPTION[exception_bit(hash) >> 3] |= 1 << (exception_bit(hash) & 7)


load_exceptions()


cdef inline int exception_cut(Place *start, Place *stop) except -2:
    """The value in EXCEPTIONS, or -1."""
    if not 1 < stop - start <= LONGEST_EXCEPTION:
        return -1
    cdef uint64_t hash = hash_of(Span(start.start, stop.start))
    return EXCEPTIONS.get(hash, -1) if may_be_exception(hash) else -1


cdef inline bint is_digit(Place *place) noexcept:
    return c'0' <= place.code <= c'9'


cdef inline Py_ssize_t leading_dots(Place *start, Place *stop) noexcept:
    """The length of an ellipsis of two dots or more, or 0."""
    cdef Place *at = start
    while at < stop and at.code == c'.':
        at += 1
    return at - start if at - start > 1 else 0


cdef inline Py_ssize_t prefix_length(Place *start, Place *stop) noexcept:
    if start.code == c'+':
        return not (start + 1 < stop and is_digit(start + 1))
    return 1 if start.kinds & PREFIX else leading_dots(start, stop)


cdef inline Py_ssize_t suffix_length(Place *start, Place *stop, const Splitting *splitting) except -1:
    cdef Py_ssize_t length = stop - start, count = 1
    if not length:
        return 0
    cdef Place *last = stop - 1
    if last.kinds & SUFFIX:
        return 1
    if length == 1:
        return 0
    cdef Place *before = last - 1
    if last.code == c'.':
        while count < length and (last - count).code == c'.':
            count += 1
        if count > 1 or before.kinds & (LOWER | QUOTE | MARK) or (is_digit(before) and not splitting.ordinals):
            return count
        return before.code in (c'%', c'-', c'+', c'|', 0xB2) or (length > 2 and before.kinds & (before - 1).kinds & UPPER != 0)
    if last.code in (c's', c'S') and before.code in (c"'", 0x2019):
        return 2
    if last.code == c'+':
        return is_digit(before)
    for count in range(1, min(LONGEST_UNIT + 1, length)):
        if is_digit(last - count):
            return count if hash_of(Span((stop - count).start, stop.start)) in UNITS else 0
    return 0


cdef inline Py_ssize_t infix_length(Place *at, Place *stop, const Splitting *splitting) noexcept:
    """`at` is not the first character."""
    cdef Place *before = at - 1
    cdef Place *after = at + 1
    if at.kinds & PICTURE or at.code == 0x2026:
        return 1
    if after == stop:
        return 0
    if at.code == c'.':
        return leading_dots(at, stop) or (before.kinds & (LOWER | QUOTE) != 0 and after.kinds & (UPPER | QUOTE) != 0)
    if at.code == c',':
        return before.kinds & after.kinds & LETTER != 0
    if at.code in (c'+', c'-', c'*', c'^') and is_digit(before) and (is_digit(after) or after.code == c'-'):
        return 1
    if not (before.kinds & LETTER or is_digit(before)) or (at.code == c'-' and splitting.compounds):
        return 0
    if at.code in (c'-', 0x2014):
        while after + 1 < stop and after.code == at.code and after - at < 3:
            after += 1
    elif at.code not in (0x2013, c'~', c':', c'<', c'>', c'=', c'/'):
        return 0
    return after - at if after.kinds & LETTER else 0


cdef bint starts_with_host(Place *start, Place *stop) noexcept:
    """Whether a host name stands here, with nothing after it but a port and a path."""
    cdef Place *label = start
    cdef Place *at = start
    cdef uint16_t shared = LOWER
    while at < stop and at.code not in (c'/', c'?', c'#', c':'):
        if at.code == c'.':
            if at == label or label.code in (c'-', c'_') or (at - 1).code in (c'-', c'_'):
                return False
            label, shared = at + 1, LOWER
        elif at.kinds & (LETTER | DECIMAL) or at.code in (c'-', c'_') or at.code > 0xA0:
            shared &= at.kinds
        else:
            return False
        at += 1
    if label == start or at - label < 2 or not shared:
        return False
    if at < stop and at.code == c':':
        label = at = at + 1
        while at < stop and is_digit(at):
            at += 1
        return 2 <= at - label <= 5 and (at == stop or at.code in (c'/', c'?', c'#'))
    return True


cdef bint is_address(Place *start, Place *stop) noexcept:
    """A URL or an e-mail address."""
    cdef Place *at = start
    cdef Place *after_user = NULL
    while at < stop and (at.kinds & (LETTER | DECIMAL) or at.code in (c'+', c'-', c'.', c'_')):
        at += 1
    if at - start > 1 and starts_with(Span(at.start, stop.start), b"://") and starts_with_host(at + 3, stop):
        return True
    while at < stop:
        if at.code == c'@' and at > start:
            after_user = at + 1
        at += 1
    return starts_with_host(start, stop) or (after_user != NULL and starts_with_host(after_user, stop))


cdef int mark_words(Place *start, Place *stop, const Splitting *splitting) except -1:
    """Sets `starts_word` within a chunk. `stop` is a place too."""
    cdef Py_ssize_t prefix = 1, suffix = 0, infix
    cdef int cut = exception_cut(start, stop)
    while cut < 0 and start < stop and prefix + suffix:
        prefix = prefix_length(start, stop)
        if prefix and exception_cut(start + prefix, stop) >= 0:
            suffix = 0
        else:
            suffix = suffix_length(start + prefix, stop, splitting)
            if prefix and suffix and exception_cut(start, stop - suffix) >= 0:
                prefix = 0
        if prefix + suffix:
            start += prefix
            stop -= suffix
            start.starts_word = stop.starts_word = True
            cut = exception_cut(start, stop)
    if cut >= 0:
        start[min(cut, stop - start) if splitting.contractions else 0].starts_word = True
        return 0
    cdef Place *at = start + 1
    cdef bint is_first = True
    while at < stop:
        infix = 0 if at.kinds & LETTER else infix_length(at, stop, splitting)
        if infix:
            if is_first and is_address(start, stop):
                break
            is_first = False
            at.starts_word = at[infix].starts_word = True
        at += max(infix, 1)
    return 0
