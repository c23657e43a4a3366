# The pre-tokeniser of byte-level BPE: cuts bytes into words as the `tokenizers` library does.
#
#     cdef Splitter splitter = Splitter("gpt2")             # needs the GIL; see SPLIT_PATTERNS
#     count = splitter.split(text, size, is_last, ends)     # nogil; threads may share a splitter
#
# `split` writes where each word ends, counted from `text`, and returns how many there are. The words
# leave no gaps. `ends` needs room for `size` items of uint32_t, and `size` must be below 2**32.
# Nothing outside text[0:size] is read.
#
# With `is_last`, the text ends here (as it does at a special token), and the last end is `size`.
# Without it, only words that no further text could change are returned, perhaps none. Go on from the
# last end with more text, and double the amount if there was none, so that a long word stays linear.
#
# A byte that is part of no valid UTF-8 character counts as one character of punctuation.
#
# This file needs no other. Its names start with `split`, `Split` or `SPLIT`.

cimport cython
from libc.stdint cimport uint8_t, uint32_t, uint64_t

cdef enum:  # as in classes.py
    SPLIT_OTHER, SPLIT_LETTER, SPLIT_NUMBER, SPLIT_SPACE

# name: (follows cl100k rather than GPT-2, most digits in a word or 0 for any number)
SPLIT_PATTERNS = {"gpt2": (False, 0), "digits+gpt2": (False, 1), "cl100k": (True, 3), "qwen2": (True, 1)}


cdef struct SplitChar:
    uint32_t kind
    uint32_t size


cdef inline SplitChar split_char(const uint8_t* classes, const uint8_t* at, const uint8_t* end) noexcept nogil:
    """The character at `at`, which is before `end`."""
    cdef uint32_t lead = at[0], point
    if lead < 0x80:
        return SplitChar(classes[lead], 1)
    if lead < 0xE0:
        if lead >= 0xC2 and end - at >= 2 and at[1] & 0xC0 == 0x80:
            return SplitChar(classes[(lead & 0x1F) << 6 | at[1] & 0x3F], 2)
    elif lead < 0xF0:
        if end - at >= 3 and at[1] & 0xC0 == 0x80 and at[2] & 0xC0 == 0x80:
            point = (lead & 0x0F) << 12 | (at[1] & 0x3F) << 6 | at[2] & 0x3F
            if point >= 0x800 and point >> 11 != 0x1B:  # neither overlong nor a surrogate
                return SplitChar(classes[point], 3)
    elif end - at >= 4 and at[1] & 0xC0 == 0x80 and at[2] & 0xC0 == 0x80 and at[3] & 0xC0 == 0x80:
        point = (lead & 0x0F) << 18 | (at[1] & 0x3F) << 12 | (at[2] & 0x3F) << 6 | at[3] & 0x3F
        if 0x10000 <= point < 0x110000:
            return SplitChar(classes[point], 4)
    return SplitChar(SPLIT_OTHER, 1)


cdef inline const uint8_t* split_run(
    const uint8_t* classes, const uint8_t* at, const uint8_t* end, uint32_t kind
) noexcept nogil:
    """Skip the characters of one class."""
    cdef SplitChar found
    while at < end:
        found = split_char(classes, at, end)
        if found.kind != kind:
            break
        at += found.size
    return at


cdef inline size_t split_contraction(const uint8_t* at, const uint8_t* end, bint any_case) noexcept nogil:
    """The size of the 's, 't, 're, 've, 'm, 'll or 'd at an apostrophe, or 0."""
    cdef uint8_t fold = 0x20 if any_case else 0
    cdef uint8_t first = at[1] | fold if end - at > 1 else 0, second = at[2] | fold if end - at > 2 else 0
    if first in b"stmd":
        return 2
    if first in b"rv" and second == b"e" or first == b"l" and second == b"l":
        return 3
    return 3 if any_case and end - at > 2 and at[1] == 0xC5 and at[2] == 0xBF else 0  # a long s folds to s


cdef inline const uint8_t* split_gpt2_word(
    const uint8_t* classes, const uint8_t* at, const uint8_t* end, bint lone_digits
) noexcept nogil:
    """The end of the word at `at`. Lone digits are cut out first, so the text seems to end before each."""
    cdef SplitChar first = split_char(classes, at, end), found
    cdef const uint8_t* start = at
    cdef size_t size
    if at[0] == b"'":
        size = split_contraction(at, end, False)
        if size:
            return at + size
    at += first.size
    if first.kind == SPLIT_NUMBER and lone_digits:
        return at
    if first.kind != SPLIT_SPACE:
        return split_run(classes, at, end, first.kind)
    size = first.size
    while at < end:
        found = split_char(classes, at, end)
        if found.kind == SPLIT_NUMBER and lone_digits:
            break
        if found.kind != SPLIT_SPACE:
            if at - size > start:
                return at - size
            return split_run(classes, at + found.size, end, found.kind) if start[0] == b" " else at
        size = found.size
        at += size
    return at


cdef inline const uint8_t* split_cl100k_word(
    const uint8_t* classes, const uint8_t* at, const uint8_t* end, int digits
) noexcept nogil:
    """The end of the word at `at`."""
    cdef SplitChar first = split_char(classes, at, end), found
    cdef const uint8_t* start = at
    cdef const uint8_t* line_start = NULL
    cdef size_t size
    if at[0] == b"'":
        size = split_contraction(at, end, True)
        if size:
            return at + size
    at += first.size
    if first.kind == SPLIT_LETTER or at == end:
        return split_run(classes, at, end, SPLIT_LETTER)
    if first.kind == SPLIT_NUMBER:
        while digits > 1 and at < end:
            found = split_char(classes, at, end)
            if found.kind != SPLIT_NUMBER:
                break
            at += found.size
            digits -= 1
        return at
    found = split_char(classes, at, end)
    if found.kind == SPLIT_LETTER and start[0] not in b"\r\n":
        return split_run(classes, at + found.size, end, SPLIT_LETTER)
    if first.kind == SPLIT_OTHER or start[0] == b" " and found.kind == SPLIT_OTHER:
        at = split_run(classes, at, end, SPLIT_OTHER)
        while at < end and at[0] in b"\r\n":
            at += 1
        return at
    at, size = start, 0
    while at < end:
        found = split_char(classes, at, end)
        if found.kind != SPLIT_SPACE:
            break
        if at[0] in b"\r\n":
            line_start = at + 1
        size = found.size
        at += size
    if line_start:
        return line_start
    return at - size if at < end and at - size > start else at


@cython.final
cdef class Splitter:
    cdef bytes table
    cdef const uint8_t* classes
    cdef bint is_cl100k
    cdef int digits

    def __cinit__(self, str pattern):
        from shardsmith.tokenizers.bytelevel.classes import character_classes

        self.is_cl100k, self.digits = SPLIT_PATTERNS[pattern]
        self.table = character_classes(pattern == "digits+gpt2")
        self.classes = self.table

    cdef size_t split(self, const uint8_t* text, size_t size, bint is_last, uint32_t* ends) noexcept nogil:
        cdef const uint8_t* at = text
        cdef const uint8_t* end = text + size
        cdef const uint8_t* classes = self.classes
        cdef size_t count = 0, back
        if not is_last:
            for back in range(1, min(size, <size_t>3) + 1):
                if text[size - back] >= 0xC0:  # this character may be cut short
                    end = text + size - back
                    break
        while at < end:
            if self.is_cl100k:
                at = split_cl100k_word(classes, at, end, self.digits)
            else:
                at = split_gpt2_word(classes, at, end, self.digits)
            ends[count] = <uint32_t>(at - text)
            count += 1
        # More text can join the last two words: `'` and `l`, or a line end and the spaces after it.
        return count if is_last else count - min(count, <size_t>2)
