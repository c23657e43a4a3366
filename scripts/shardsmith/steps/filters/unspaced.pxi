# Estimates where words start in scripts without spaces, with no dictionary.
#
# The pieces are about as long as real words, and the same phrase is cut in the same way wherever it stands. That is
# enough for counting words and repeats, though many a piece is no word.

cdef enum Script:
    SPACED, HAN, HIRAGANA, KATAKANA, THAI, LAO, BURMESE, KHMER

cdef enum:
    LEAST_UNSPACED = 10  # the percentage of a text's characters from which its words are estimated

cdef uint8_t WORD_LENGTHS[8]  # by script, the characters after which a word ends at the next chance
WORD_LENGTHS[:] = [0, 2, 2, 8, 4, 4, 4, 5]

cdef uint8_t STANDS_ALONE[0x10000]  # the commonest words of one character
for alone in "的了是在和与與或也都就而被把将將对對从從为為中のにをはがとでてたしも":
    STANDS_ALONE[ord(alone)] = True


cdef inline Script script_of(uint32_t code) noexcept:
    if code < 0x3005:
        if 0xE00 <= code < 0xF00:
            return THAI if code < 0xE80 else LAO
        return BURMESE if 0x1000 <= code < 0x10A0 else KHMER if 0x1780 <= code < 0x1800 else SPACED
    if 0x3400 <= code < 0xA000 or code < 0x3008 or 0xF900 <= code < 0xFB00 or 0x20000 <= code < 0x40000:
        return HAN
    if 0x3041 <= code < 0x30A0:
        return HIRAGANA
    return KATAKANA if 0x30A0 <= code < 0x3100 or 0xFF66 <= code < 0xFFA0 else SPACED


cdef bint is_unspaced(Span text) noexcept:
    """A text with spaces that quotes a few words of such a script does not count."""
    cdef size_t wanted = (count_characters(text) * LEAST_UNSPACED + 99) // 100
    cdef Character character
    while wanted and text.start < text.stop:
        character = first_of(text.start, text.stop)
        wanted -= kinds_of(character.code) & UNSPACED != 0
        text.start += character.size
    return not wanted


cdef inline bint is_leading_vowel(uint32_t code) noexcept:
    """These Thai and Lao vowels are written before their consonant."""
    return 0xE40 <= code <= 0xE44 or 0xEC0 <= code <= 0xEC4


cdef inline bint may_start_syllable(Place *at) noexcept:
    """A syllable starts with a letter that is no trailing vowel, is not stacked under another and is not silenced.

    A letter alone is taken for the end of the syllable before it.
    """
    cdef uint32_t before = (at - 1).code, after = (at + 1).code
    return (
        at.kinds & LETTER != 0
        and (at + 1).kinds & UNSPACED != 0
        and not is_leading_vowel(after)
        and at.code not in (0xE30, 0xE32, 0xE33, 0xE45, 0xEB0, 0xEB2, 0xEB3, 0xEBD)
        and not (is_leading_vowel(before) or before in (0xE31, 0xEB1, 0xEBB, 0x1039, 0x17D2))
        and after not in (0xE4C, 0xECC, 0x1037, 0x1039, 0x103A, 0x17CB, 0x17CD)
    )


cdef inline bint starts_unspaced_word(Place *at, size_t length) noexcept:
    """`at` follows a word of `length` characters so far. Both are in scripts without spaces."""
    cdef Script script = script_of(at.code), before = script_of((at - 1).code)
    if script >= THAI:
        if script != before or is_leading_vowel(at.code):
            return True
        return length >= WORD_LENGTHS[<int>script] and may_start_syllable(at)
    if not at.kinds & LETTER:
        return False
    if (at.code < 0x10000 and STANDS_ALONE[at.code]) or ((at - 1).code < 0x10000 and STANDS_ALONE[(at - 1).code]):
        return True
    return length >= WORD_LENGTHS[<int>script] or (script != before and not (before == HAN and script == HIRAGANA))


cdef inline bint is_separate(Place *at, Place *start, bint all_punctuation) noexcept:
    """Whether the character is a word by itself, because it is punctuation."""
    if at.kinds & (LETTER | DECIMAL | UNSPACED):
        return False
    if at.code == c'.' and at > start and is_digit(at - 1) and is_digit(at + 1):
        return False
    return all_punctuation or at.code > 0x7F and at.code != 0x2019 and not at.kinds & NO_PUNCTUATION


cdef int mark_unspaced_words(Place *start, Place *stop, const Splitting *splitting) except -1:
    """Sets `starts_word` within a chunk. What stands between the letters of these scripts is split as usual."""
    cdef Place *at = start
    cdef Place *first
    while at < stop:
        first = at
        first.starts_word = True
        at += 1
        if first.kinds & UNSPACED:
            while at < stop and at.kinds & UNSPACED and not starts_unspaced_word(at, at - first):
                at += 1
            while at < stop and at.code == 0x200B:  # Khmer and Lao often have this zero-width space after a word.
                at += 1
        elif is_separate(first, start, splitting.punctuation):
            if not first.kinds & NO_PUNCTUATION:
                first.kinds &= ~NO_SYMBOL
        else:
            while at < stop and not at.kinds & UNSPACED and not is_separate(at, start, splitting.punctuation):
                at += 1
            mark_words(first, at, splitting)
    return 0


cdef void mark_affixes(Place *start, Place *stop, const Splitting *splitting) noexcept:
    """Splits off an elided article, as in l'eau, and the last syllable of a Korean word, which is mostly a particle."""
    cdef Place *at = start + 1
    while at < stop:
        if splitting.elisions and at.code in (c"'", 0x2019) and (at - 1).kinds & (at + 1).kinds & LETTER:
            at.starts_word, (at + 1).starts_word = False, True
        if splitting.particles and 0xAC00 <= at.code < 0xD7A4 and not 0xAC00 <= (at + 1).code < 0xD7A4:
            at.starts_word = True
        at += 1
