/* Finds the words in a window of 64 bytes at once, from a bit mask for each class of bytes.
 *
 * Bit i of a mask stands for byte i, so `mask << 1` says "the byte before is of this class". A window begins where
 * a word does. As no regex looks behind, nothing is carried from one window to the next. Where the rules here do not
 * cover a character, it is marked as doubtful, the window stops short of it, and words.h takes over for a word.
 */
#pragma once
#include "vectors.h"
#include "words.h"

enum { SPLIT_REACH = WINDOW + 8 }; /* a character or a contraction may end after the window */

typedef struct {
    uint64_t letter, number, space, other; /* each byte is in one of these */
    uint64_t upper, caseless, mark;        /* among the letters of o200k */
    uint64_t blank, newline, apostrophe, slash, continuation, doubtful;
} SplitMasks;

INLINE SplitMasks split_classify(const uint8_t *classes, Text at, int family, Between between) {
    SplitMasks is = {0};
    uint64_t wide = between(at, 0, 0x80, 0xFF);
    is.letter = between(at, 0x20, 'a', 'z');
    is.number = between(at, 0, '0', '9');
    is.blank = between(at, 0, ' ', ' ');
    is.space = between(at, 0, '\t', '\r') | is.blank;
    is.apostrophe = between(at, 0, '\'', '\'');
    is.newline = between(at, 0, '\n', '\n') | between(at, 0, '\r', '\r');
    is.upper = between(at, 0, 'A', 'Z');
    is.slash = between(at, 0, '/', '/');
    if (family == SPLIT_DEEPSEEK) {
        is.doubtful = ~(between(at, 0, '!', '~') | is.space);
    } else if (wide) {
        uint64_t kinds[8] = {0}, leads = between(at, 0, 0xC0, 0xFF);
        for (uint64_t left = leads; left; left &= left - 1) {
            int index = __builtin_ctzll(left);
            SplitChar found = split_char(classes, at + index, at + index + 4);
            kinds[found.kind] |= (((uint64_t)1 << found.size) - 1) << index;
        }
        is.upper |= kinds[SPLIT_UPPER];
        is.caseless = kinds[SPLIT_CASELESS] | kinds[SPLIT_MARK];
        is.mark = kinds[SPLIT_MARK];
        is.letter |= kinds[SPLIT_LETTER] | is.upper | is.caseless;
        is.continuation = wide & ~leads;
        is.doubtful = wide & ~(is.letter | kinds[SPLIT_OTHER]);
    }
    is.other = ~(is.letter | is.number | is.space);
    return is;
}

INLINE uint64_t split_lowest(uint64_t mask) { return mask & -mask; }
INLINE int split_highest(uint64_t mask) { return 63 - __builtin_clzll(mask); }
INLINE uint64_t split_firsts(uint64_t runs) { return runs & ~(runs << 1); }

INLINE uint64_t split_gpt2_starts(const SplitRules *rules, SplitMasks *is) {
    uint64_t lone = rules->digits ? is->number : 0;
    uint64_t runs = split_firsts(is->letter) | split_firsts(is->number) | split_firsts(is->other);
    return (runs & ~(is->blank << 1)) | split_firsts(is->space) | (is->space & ~((is->space | lone) >> 1)) | lone;
}

/* The starts within runs of white space: the first, the one after the last line end, and the last character. */
INLINE uint64_t split_space_starts(const SplitMasks *is, uint64_t space, uint64_t stops) {
    uint64_t level = space & ~is->newline, indents = level & is->newline << 1;
    /* Adding a bit to a run carries it to the byte after the run. */
    for (uint64_t empty_lines = (level + indents) & is->newline; empty_lines; empty_lines &= empty_lines - 1)
        indents ^= (uint64_t)1 << split_highest(indents & (split_lowest(empty_lines) - 1));
    return split_firsts(space) | indents | (level & ~((is->space | stops) >> 1));
}

INLINE uint64_t split_number_starts(const SplitRules *rules, uint64_t number) {
    if (rules->digits == 1) return number;
    uint64_t fourths = number & number << 1 & number << 2 & number << 3, starts = split_firsts(number);
    for (uint64_t next = starts << 3 & fourths; next; next = next << 3 & fourths) starts |= next;
    return starts;
}

/* cl100k and the splits that grew out of it. */
INLINE uint64_t split_cl100k_starts(const SplitRules *rules, SplitMasks *is, int family) {
    uint64_t tails = is->newline & ~(is->newline + (is->newline & is->other << 1)); /* they stay with punctuation */
    uint64_t others = split_firsts(is->other) & ~(is->blank << 1);
    uint64_t prefixed = (is->continuation + (others << 1)) | (is->space & ~is->newline) << 1;
    uint64_t starts = others | (split_firsts(is->letter) & ~prefixed) | split_number_starts(rules, is->number);
    if (family == SPLIT_O200K) {
        starts |= is->upper & (is->letter & ~is->upper) << 1;
        is->doubtful |= (is->upper & is->caseless << 1) | (is->mark & is->other << 1) | (is->slash & tails << 1);
    }
    return starts | split_space_starts(is, is->space & ~tails, family == SPLIT_DEEPSEEK ? is->number : 0);
}

INLINE uint64_t split_mend_contractions(Text at, const SplitMasks *is, uint64_t starts, int family) {
    uint64_t left = is->apostrophe & (family == SPLIT_O200K ? is->letter << 1 : starts);
    for (; left; left &= left - 1) {
        Text apostrophe = at + __builtin_ctzll(left);
        size_t size = split_contraction(apostrophe, apostrophe + 3, family != SPLIT_GPT2);
        if (!size) continue;
        uint64_t first = split_lowest(left), after = first << size;
        starts = (starts & ~(after - first)) | after | (family == SPLIT_O200K ? 0 : first);
        if (family == SPLIT_O200K) left &= ~after; /* a word takes only one */
    }
    return starts;
}

/* The starts after the first that no text beyond the window can change. Reads SPLIT_REACH bytes. */
INLINE uint64_t split_window(const SplitRules *rules, Text at, int family, Between between) {
    SplitMasks is = split_classify(rules->classes, at, family, between);
    uint64_t starts = family == SPLIT_GPT2 ? split_gpt2_starts(rules, &is) : split_cl100k_starts(rules, &is, family);
    if (family != SPLIT_DEEPSEEK && rules->contractions) starts = split_mend_contractions(at, &is, starts, family);
    /* How a run of white space is split depends on what follows it. */
    uint64_t solid = ~is.space & (split_lowest(is.doubtful) - 1);
    return starts & (~(uint64_t)0 >> __builtin_clzll(solid | 1)) & ~(uint64_t)1;
}

INLINE size_t split_family(const SplitRules *shared, Text text, size_t size, uint32_t *ends, int family, Between between) {
    const SplitRules rules = *shared; /* a copy, which the compiler knows that `ends` cannot overlap */
    uint8_t padded[2 * SPLIT_REACH];
    uint32_t *out = ends;
    size_t done = 0;
    while (done < size) {
        size_t left = size - done;
        uint64_t starts = 0;
        if (left >= SPLIT_REACH) {
            starts = split_window(&rules, text + done, family, between);
            out = list_bits(starts, (uint32_t)done, out);
        } else if (left >= 16) {
            memset(padded, ' ', sizeof padded);
            memcpy(padded, text + done, left);
            starts = split_window(&rules, padded, family, between);
            for (uint64_t rest = starts; rest; rest &= rest - 1) *out++ = (uint32_t)done + __builtin_ctzll(rest);
        }
        if (starts) done += split_highest(starts);
        else *out++ = (uint32_t)(done = split_word(shared, text + done, text + size) - text);
    }
    return out - ends;
}

INLINE size_t split_windows(const SplitRules *rules, Text text, size_t size, uint32_t *ends, Between between) {
    switch (rules->family) {
    case SPLIT_GPT2: return split_family(rules, text, size, ends, SPLIT_GPT2, between);
    case SPLIT_CL100K: return split_family(rules, text, size, ends, SPLIT_CL100K, between);
    case SPLIT_O200K: return split_family(rules, text, size, ends, SPLIT_O200K, between);
    default: return split_family(rules, text, size, ends, SPLIT_DEEPSEEK, between);
    }
}

/* Write where each word of a whole text ends, and return their number. `ends` needs room for `size` items. */
static size_t split_portable(const SplitRules *rules, Text text, size_t size, uint32_t *ends) {
    return split_windows(rules, text, size, ends, between_portable);
}

AVX2 static size_t split_avx2(const SplitRules *rules, Text text, size_t size, uint32_t *ends) {
    return split_windows(rules, text, size, ends, between_avx2);
}
