/* Each split's regex, written out: given where a word starts, these functions find where it ends. */
#pragma once
#include "machine.h"

/* As in classes.py. Splits that do not tell letters apart have only SPLIT_LETTER. */
enum { SPLIT_OTHER, SPLIT_LETTER, SPLIT_NUMBER, SPLIT_SPACE, SPLIT_UPPER, SPLIT_CASELESS, SPLIT_MARK, SPLIT_SYMBOL };
enum { SPLIT_CJK = 8, SPLIT_END = 16 };
enum { SPLIT_GPT2, SPLIT_CL100K, SPLIT_O200K, SPLIT_DEEPSEEK };

typedef struct {
    const uint8_t *classes; /* by code point */
    int family;
    int digits;             /* the most in a word: 1, 3, or 0 for any number */
    int contractions;       /* o200k: whether 's and its like stay with the word before */
    int whole_last_space;   /* cl100k: whether the white space at the end of a text is one word */
} SplitRules;

typedef struct { uint32_t kind, size; } SplitChar;
typedef const uint8_t *Text;

/* The character at `at`. A byte that is part of no valid one is SPLIT_OTHER. */
INLINE SplitChar split_char(const uint8_t *classes, Text at, Text end) {
    if (at >= end) return (SplitChar){SPLIT_END, 0};
    uint32_t lead = at[0], point;
    if (lead < 0x80) return (SplitChar){classes[lead], 1};
    if (lead < 0xE0) {
        if (lead >= 0xC2 && end - at >= 2 && (at[1] & 0xC0) == 0x80)
            return (SplitChar){classes[(lead & 0x1F) << 6 | (at[1] & 0x3F)], 2};
    } else if (lead < 0xF0) {
        if (end - at >= 3 && (load16(at + 1) & 0xC0C0) == 0x8080) {
            point = (lead & 0x0F) << 12 | (at[1] & 0x3F) << 6 | (at[2] & 0x3F);
            if (point >= 0x800 && point >> 11 != 0x1B) /* neither overlong nor a surrogate */
                return (SplitChar){classes[point], 3};
        }
    } else if (end - at >= 4 && (load16(at + 1) & 0xC0C0) == 0x8080 && (at[3] & 0xC0) == 0x80) {
        point = (lead & 0x0F) << 18 | (at[1] & 0x3F) << 12 | (at[2] & 0x3F) << 6 | (at[3] & 0x3F);
        if (point >= 0x10000 && point < 0x110000) return (SplitChar){classes[point], 4};
    }
    return (SplitChar){SPLIT_OTHER, 1};
}

/* Skip the characters whose classes have their bit in `kinds`. */
static inline Text split_run(const uint8_t *classes, Text at, Text end, uint32_t kinds) {
    for (SplitChar found; found = split_char(classes, at, end), kinds >> found.kind & 1;) at += found.size;
    return at;
}

INLINE int split_is_newline(uint8_t byte) { return byte == '\r' || byte == '\n'; }

/* The size of the 's, 't, 're, 've, 'm, 'll or 'd at `at`, or 0. */
INLINE size_t split_contraction(Text at, Text end, int any_case) {
    if (end - at < 2 || at[0] != '\'') return 0;
    uint8_t fold = any_case ? 0x20 : 0, first = at[1] | fold, second = end - at > 2 ? at[2] | fold : 0;
    if (first == 's' || first == 't' || first == 'm' || first == 'd') return 2;
    if (((first == 'r' || first == 'v') && second == 'e') || (first == 'l' && second == 'l')) return 3;
    return any_case && end - at > 2 && at[1] == 0xC5 && at[2] == 0xBF ? 3 : 0; /* a long s folds to s */
}

static inline Text split_digits(const SplitRules *rules, Text at, Text end) {
    SplitChar found;
    for (int count = 0; count < rules->digits; count++, at += found.size)
        if ((found = split_char(rules->classes, at, end)).kind != SPLIT_NUMBER) break;
    return at;
}

/* `\s*[\r\n]+|\s+(?!\S)|\s+`, without the first part for GPT-2. The text seems to end before the classes in `stops`. */
static inline Text split_spaces(const SplitRules *rules, Text start, Text end, uint32_t stops) {
    Text at = start, last = start, line_start = NULL;
    SplitChar found;
    for (; (found = split_char(rules->classes, at, end)).kind == SPLIT_SPACE; last = at, at += found.size)
        if (split_is_newline(at[0])) line_start = at + 1;
    if (line_start && rules->family != SPLIT_GPT2 && !(rules->whole_last_space && at == end)) return line_start;
    return at == end || stops >> found.kind & 1 || last == start ? at : last;
}

/* Lone digits are cut out before the regex is tried. */
static inline Text split_gpt2_word(const SplitRules *rules, Text at, Text end) {
    size_t contraction = split_contraction(at, end, 0);
    if (contraction) return at + contraction;
    uint32_t stops = rules->digits ? 1 << SPLIT_NUMBER : 0;
    SplitChar first = split_char(rules->classes, at, end);
    if (stops >> first.kind & 1) return at + first.size;
    if (first.kind != SPLIT_SPACE) return split_run(rules->classes, at + first.size, end, 1 << first.kind);
    uint32_t next = 1 << split_char(rules->classes, at + first.size, end).kind;
    if (at[0] == ' ' && !(next & (stops | 1 << SPLIT_SPACE | 1 << SPLIT_END)))
        return split_run(rules->classes, at + 1, end, next);
    return split_spaces(rules, at, end, stops);
}

static inline Text split_cl100k_word(const SplitRules *rules, Text at, Text end) {
    size_t contraction = split_contraction(at, end, 1);
    if (contraction) return at + contraction;
    SplitChar first = split_char(rules->classes, at, end);
    if (first.kind == SPLIT_NUMBER) return split_digits(rules, at, end);
    uint32_t next = split_char(rules->classes, at + first.size, end).kind;
    if (first.kind == SPLIT_LETTER || (next == SPLIT_LETTER && !split_is_newline(at[0])))
        return split_run(rules->classes, at + first.size, end, 1 << SPLIT_LETTER);
    if (first.kind == SPLIT_SPACE && !(at[0] == ' ' && next == SPLIT_OTHER)) return split_spaces(rules, at, end, 0);
    at = split_run(rules->classes, at + first.size, end, 1 << SPLIT_OTHER);
    while (at < end && split_is_newline(at[0])) at++;
    return at;
}

/* Capitals and then small letters. A caseless letter or a mark counts as either. */
static inline Text split_cased_letters(const uint8_t *classes, Text at, Text end) {
    const uint32_t either = 1 << SPLIT_CASELESS | 1 << SPLIT_MARK;
    Text after_either = NULL;
    SplitChar found;
    while (found = split_char(classes, at, end), (either | 1 << SPLIT_UPPER) >> found.kind & 1) {
        at += found.size;
        if (found.kind != SPLIT_UPPER) after_either = at;
    }
    if (found.kind == SPLIT_LETTER) return split_run(classes, at, end, either | 1 << SPLIT_LETTER);
    return after_either ? after_either : at; /* the regex backs up to end on a small letter, if it can */
}

static inline Text split_o200k_word(const SplitRules *rules, Text at, Text end) {
    const uint32_t letters = 1 << SPLIT_LETTER | 1 << SPLIT_UPPER | 1 << SPLIT_CASELESS | 1 << SPLIT_MARK;
    SplitChar first = split_char(rules->classes, at, end);
    if (first.kind == SPLIT_NUMBER) return split_digits(rules, at, end);
    uint32_t next = split_char(rules->classes, at + first.size, end).kind, is_letter = letters >> first.kind & 1;
    if (is_letter || (letters >> next & 1 && !split_is_newline(at[0]))) {
        at = split_cased_letters(rules->classes, is_letter ? at : at + first.size, end);
        return rules->contractions ? at + split_contraction(at, end, 1) : at;
    }
    if (first.kind == SPLIT_SPACE && !(at[0] == ' ' && next == SPLIT_OTHER)) return split_spaces(rules, at, end, 0);
    at = split_run(rules->classes, at + first.size, end, 1 << SPLIT_OTHER | 1 << SPLIT_MARK);
    while (at < end && (split_is_newline(at[0]) || at[0] == '/')) at++;
    return at;
}

/* Digits and CJK runs are cut out first, so no word goes past the edge of either. */
static inline Text split_deepseek_word(const SplitRules *rules, Text at, Text end) {
    const uint8_t *classes = rules->classes;
    SplitChar first = split_char(classes, at, end), next = split_char(classes, at + first.size, end);
    uint32_t cjk = first.kind & SPLIT_CJK, kind = first.kind ^ cjk, letter = cjk | SPLIT_LETTER;
    if (kind == SPLIT_NUMBER) return split_digits(rules, at, end);
    if (kind == SPLIT_SYMBOL && first.size == 1 && next.kind == SPLIT_LETTER && next.size == 1) {
        for (at++; at < end && (uint8_t)((at[0] | 0x20) - 'a') < 26;) at++;
        return at;
    }
    if (kind == SPLIT_LETTER || (next.kind == letter && kind != SPLIT_SYMBOL && !split_is_newline(at[0])))
        return split_run(classes, at + first.size, end, 1 << letter);
    if (kind == SPLIT_SYMBOL || (at[0] == ' ' && next.kind == SPLIT_SYMBOL)) {
        at = split_run(classes, at + first.size, end, 1 << (cjk | SPLIT_SYMBOL));
        while (!cjk && at < end && split_is_newline(at[0])) at++;
        return at;
    }
    if (kind == SPLIT_SPACE) return split_spaces(rules, at, end, 1 << SPLIT_NUMBER | 0xFF << SPLIT_CJK);
    /* What the regex does not match is a word too. It ends where a match starts. */
    for (at += first.size; next.kind == first.kind;) {
        SplitChar after = split_char(classes, at + next.size, end);
        if (after.kind == letter) break;
        at += next.size;
        next = after;
    }
    return at;
}

static Text split_word(const SplitRules *rules, Text at, Text end) {
    switch (rules->family) {
    case SPLIT_GPT2: return split_gpt2_word(rules, at, end);
    case SPLIT_CL100K: return split_cl100k_word(rules, at, end);
    case SPLIT_O200K: return split_o200k_word(rules, at, end);
    default: return split_deepseek_word(rules, at, end);
    }
}
