# The pre-tokeniser of byte-level BPE: cuts bytes into words as the tokenizer's regex does.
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
# A byte that is part of no valid UTF-8 character counts as one control character.

cimport cython
from libc.stdint cimport uint8_t, uint32_t

cdef extern from "../bytelevel/windows.h" nogil:
    enum:
        SPLIT_SPACE
        SPLIT_GPT2, SPLIT_CL100K, SPLIT_O200K, SPLIT_DEEPSEEK

    ctypedef struct SplitRules:
        const uint8_t* classes
        int family, digits, contractions, whole_last_space

    ctypedef struct SplitChar:
        uint32_t kind, size

    bint has_avx2()
    SplitChar split_char(const uint8_t* classes, const uint8_t* at, const uint8_t* end)
    const uint8_t* split_run(const uint8_t* classes, const uint8_t* at, const uint8_t* end, uint32_t kinds)
    size_t split_portable(const SplitRules* rules, const uint8_t* text, size_t size, uint32_t* ends)
    size_t split_avx2(const SplitRules* rules, const uint8_t* text, size_t size, uint32_t* ends)

# name: (family, most digits in a word, contractions, whole last space), as in SplitRules
SPLIT_PATTERNS = {
    "gpt2": (SPLIT_GPT2, 0, True, False),
    "digits+gpt2": (SPLIT_GPT2, 1, True, False),
    "cl100k": (SPLIT_CL100K, 3, True, False),
    "cl100k-tiktoken": (SPLIT_CL100K, 3, True, True),
    "qwen2": (SPLIT_CL100K, 1, True, False),
    "qwen3.5": (SPLIT_CL100K, 1, True, False),
    "o200k": (SPLIT_O200K, 3, True, False),
    "tekken": (SPLIT_O200K, 1, False, False),
    "deepseek3": (SPLIT_DEEPSEEK, 3, False, False),
}


cdef inline size_t split_whole_characters(const uint8_t* text, size_t size) noexcept nogil:
    """The size without a last character that may be cut short."""
    cdef size_t back
    for back in range(1, min(size, <size_t>3) + 1):
        if text[size - back] >= 0xC0:
            return size - back
    return size


@cython.final
cdef class Splitter:
    """Without `classes`, it has those of the `tokenizers` library. A `portable` one does not use AVX2."""

    cdef bytes table
    cdef SplitRules rules
    cdef bint uses_avx2

    def __cinit__(self, str pattern, bytes classes=None, bint portable=False):
        from shardsmith.tokenizers.bytelevel.classes import classes_for

        if classes is None:
            from shardsmith.tokenizers.bytelevel.probe import character_classes

            classes = character_classes(pattern == "digits+gpt2")
        self.rules.family, self.rules.digits, self.rules.contractions, self.rules.whole_last_space = (
            SPLIT_PATTERNS[pattern]
        )
        self.table = classes_for(pattern, classes)
        if len(self.table) != 0x110000:
            raise ValueError("the classes need a byte for each code point")
        self.rules.classes = self.table
        self.uses_avx2 = has_avx2() and not portable

    cdef size_t split(self, const uint8_t* text, size_t size, bint is_last, uint32_t* ends) noexcept nogil:
        cdef size_t count
        if not is_last:
            size = split_whole_characters(text, size)
        if self.uses_avx2:
            count = split_avx2(&self.rules, text, size, ends)
        else:
            count = split_portable(&self.rules, text, size, ends)
        # More text can join the last two words: `'` and `l`, or a line end and the spaces after it.
        return count if is_last else count - min(count, <size_t>2)
