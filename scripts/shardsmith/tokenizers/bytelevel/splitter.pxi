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
from libc.string cimport memchr, memcpy, memset

cdef enum:  # as in classes.py
    SPLIT_OTHER, SPLIT_LETTER, SPLIT_NUMBER, SPLIT_SPACE

cdef enum:
    SPLIT_OPENS = 4
    SPLIT_WINDOW = 2048
    SPLIT_SMALLEST_WINDOW = 48

# name: (follows cl100k rather than GPT-2, most digits in a word or 0 for any number)
SPLIT_PATTERNS = {"gpt2": (False, 0), "digits+gpt2": (False, 1), "cl100k": (True, 3), "qwen2": (True, 1)}


cdef extern from * nogil:
    """
    static inline uint64_t split_little_endian(uint64_t eight) {
        return __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? __builtin_bswap64(eight) : eight;
    }
    static inline size_t split_bytes_before(uint64_t eight) { return __builtin_ctzll(split_little_endian(eight)) / 8; }
    """
    uint64_t split_little_endian(uint64_t eight)
    size_t split_bytes_before(uint64_t eight)  # the bytes of 0 that come first in memory


cdef uint32_t SPLIT_BITS[256][8]  # which bits a byte has
cdef uint8_t SPLIT_BIT_COUNTS[256]


cdef void split_list_bits() noexcept:
    cdef int byte, bit
    for byte in range(256):
        for bit in range(8):
            SPLIT_BITS[byte][SPLIT_BIT_COUNTS[byte]] = bit
            SPLIT_BIT_COUNTS[byte] += byte >> bit & 1


split_list_bits()


cdef inline size_t split_positions(const uint8_t* flags, size_t size, uint32_t base, uint32_t* out) noexcept nogil:
    """Write `base` plus the index of each flag that is 1. Seven flags of 0 follow; `out` needs as many more."""
    cdef size_t index = 0, count = 0, bits, bit
    cdef uint64_t eight
    cdef uint32_t positions[8]
    while index < size:
        memcpy(&eight, flags + index, 8)
        bits = split_little_endian(eight) * 0x0102040810204080ULL >> 56
        for bit in range(8):
            positions[bit] = SPLIT_BITS[bits][bit] + base + <uint32_t>index
        memcpy(out + count, positions, sizeof(positions))
        count += SPLIT_BIT_COUNTS[bits]
        index += 8
    return count


cdef inline size_t split_whole_characters(const uint8_t* text, size_t size) noexcept nogil:
    """The size without a last character that may be cut short."""
    cdef size_t back
    for back in range(1, min(size, <size_t>3) + 1):
        if text[size - back] >= 0xC0:
            return size - back
    return size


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


cdef inline void split_classify(
    const uint8_t* classes, const uint8_t* text, size_t size, bint lone_digits, uint8_t* kinds
) noexcept nogil:
    """Give each byte its character's class, and SPLIT_OPENS where one outside ASCII opens a word by itself."""
    cdef size_t index
    cdef uint8_t byte, is_letter, is_digit, is_space
    cdef uint64_t eight
    cdef SplitChar found
    cdef uint32_t following
    for index in range(size):  # without branches or tables, so that the compiler uses vectors
        byte = text[index]
        is_letter, is_digit = <uint8_t>((byte | 0x20) - 0x61) < 26, <uint8_t>(byte - 0x30) < 10
        is_space = (<uint8_t>(byte - 9) < 5) | (byte == 0x20)
        kinds[index] = is_letter * SPLIT_LETTER + is_digit * SPLIT_NUMBER + is_space * SPLIT_SPACE
    index = 0
    while index < size:
        if text[index] < 0x80:
            if index + 8 > size:
                index += 1
                continue
            memcpy(&eight, text + index, 8)
            eight &= 0x8080808080808080ULL
            if eight == 0:
                index += 8
            else:
                index += split_bytes_before(eight)
            continue
        found = split_char(classes, text + index, text + size)
        kinds[index] = kinds[index + found.size // 4] = kinds[index + found.size // 2] = found.kind
        kinds[index + found.size - 1] = found.kind
        if found.kind == SPLIT_NUMBER and lone_digits:
            kinds[index] |= SPLIT_OPENS
        elif found.kind == SPLIT_SPACE and index + found.size < size:
            following = split_char(classes, text + index + found.size, text + size).kind
            if following != SPLIT_SPACE and not (following == SPLIT_NUMBER and lone_digits):
                kinds[index] |= SPLIT_OPENS
        index += found.size


cdef inline size_t split_gpt2_window(
    const uint8_t* classes, const uint8_t* text, size_t size, bint lone_digits, uint32_t base, uint32_t* ends
) noexcept nogil:
    """What `split_gpt2_word` finds in 1 to SPLIT_WINDOW bytes, but for the last word, without a branch per word.

    `ends` needs room for `size` + 7 items.
    """
    cdef uint8_t kinds[SPLIT_WINDOW + 1]
    cdef uint8_t opens[SPLIT_WINDOW + 16]
    cdef uint8_t kind, following, is_ascii, lone = SPLIT_NUMBER if lone_digits else 0xFF
    cdef size_t index, length
    cdef const uint8_t* at = text
    split_classify(classes, text, size, lone_digits, kinds)
    kinds[size] = SPLIT_SPACE  # white space at the end stays whole
    opens[0] = True
    for index in range(1, size):
        kind, following, is_ascii = kinds[index] & 3, kinds[index + 1] & 3, text[index] < 0x80
        opens[index] = (
            (kind != kinds[index - 1] & 3) & (text[index - 1] != 0x20)
            | is_ascii & ((kind == SPLIT_SPACE) & (following != SPLIT_SPACE) & (following != lone) | (kind == lone))
            | (kinds[index] >= SPLIT_OPENS)
        )
    while True:
        at = <const uint8_t*>memchr(at, 0x27, text + size - at)
        if at == NULL:
            break
        length = split_contraction(at, text + size, False) if opens[at - text] else 0
        if length:
            opens[at - text + 1], opens[at - text + length] = False, True
        at += 1
    memset(opens + size, 0, 16)
    return split_positions(opens + 1, size - 1, base + 1, ends)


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
        cdef const uint8_t* end = text + (size if is_last else split_whole_characters(text, size))
        cdef const uint8_t* classes = self.classes
        cdef size_t count = 0, window, found
        while at < end and self.is_cl100k:
            at = split_cl100k_word(classes, at, end, self.digits)
            ends[count] = <uint32_t>(at - text)
            count += 1
        while at < end:
            if end - at >= SPLIT_SMALLEST_WINDOW:
                window = split_whole_characters(at, min(<size_t>(end - at) - 8, <size_t>SPLIT_WINDOW))
                found = split_gpt2_window(classes, at, window, self.digits, <uint32_t>(at - text), ends + count)
                if found > 1:
                    count += found - 1
                    at = text + ends[count - 1]
                    continue
            at = split_gpt2_word(classes, at, end, self.digits)
            ends[count] = <uint32_t>(at - text)
            count += 1
        # More text can join the last two words: `'` and `l`, or a line end and the spaces after it.
        return count if is_last else count - min(count, <size_t>2)
