/* Checks lines of JSON, and copies the strings at some paths out of them, in one pass.

   It takes only what Arrow's parser and Python's read alike. Each function returns the position after what it has
   read, or NULL to decline: for broken JSON, and for anything unusual, which those parsers then judge. */
#pragma once
#include "utf8.h"
#ifdef __SSE2__
#include <emmintrin.h>
#endif

#define INLINE static inline __attribute__((always_inline))

enum { WINDOW = 64, MOST_KEYS = 64, DEEPEST = 64, LONGEST_NUMBER = 100, LONGEST_ESCAPED_KEY = 256 };
enum { RECORD = -1, UNWANTED = -2 }; /* stand where the index of a key does */

/* A step of a wanted path. */
typedef struct {
    const uint8_t *name;
    size_t size;
    int parent;   /* the index of another key, or RECORD */
    uint8_t *out; /* where its next string goes, with room for the rest of the text; NULL within a path */
    int as_json;  /* whether an array or an object is copied too, as it is written */
} Key;

typedef struct {
    const uint8_t *end;
    Key keys[MOST_KEYS];
    int key_count;
    uint64_t seen, strings; /* a bit for each key that the record has, and for each that had a string */
} Scanner;

/* At the end of the text stands a line end, which nothing within a record accepts. */
static inline uint8_t byte_at(const uint8_t *at, const uint8_t *end) { return at < end ? *at : '\n'; }

static inline const uint8_t *after_space(const uint8_t *at, const uint8_t *end) {
    while (at < end && (*at == ' ' || *at == '\t' || *at == '\r')) at++;
    return at;
}

static const uint8_t UNESCAPED[256] = {
    ['"'] = '"', ['\\'] = '\\', ['/'] = '/', ['b'] = '\b', ['f'] = '\f', ['n'] = '\n', ['r'] = '\r', ['t'] = '\t',
};
/* One more than the digit's value. */
static const uint8_t HEX[256] = {
    ['0'] = 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, ['A'] = 11, 12, 13, 14, 15, 16, ['a'] = 11, 12, 13, 14, 15, 16,
};

/* The number of a \uXXXX escape. Above 0xFFFF if there is none at this place. */
static inline uint32_t code_unit(const uint8_t *at, const uint8_t *end) {
    if (end - at < 6 || at[0] != '\\' || at[1] != 'u') return UINT32_MAX;
    return (HEX[at[2]] - 1u) << 12 | (HEX[at[3]] - 1u) << 8 | (HEX[at[4]] - 1u) << 4 | (HEX[at[5]] - 1u);
}

static inline uint8_t *put_utf8(uint8_t *out, uint32_t code) {
    if (code < 0x80) {
        *out++ = code;
        return out;
    }
    if (code < 0x800) {
        *out++ = 0xC0 | code >> 6;
    } else {
        if (code < 0x10000) {
            *out++ = 0xE0 | code >> 12;
        } else {
            *out++ = 0xF0 | code >> 18;
            *out++ = 0x80 | (code >> 12 & 0x3F);
        }
        *out++ = 0x80 | (code >> 6 & 0x3F);
    }
    *out++ = 0x80 | (code & 0x3F);
    return out;
}

/* Reads an escape. With `out`, its character is written there, and half of a surrogate pair is declined. */
INLINE const uint8_t *scan_escape(const uint8_t *at, const uint8_t *end, uint8_t **out) {
    uint32_t code = UNESCAPED[byte_at(at + 1, end)];
    if (code) {
        if (out) *(*out)++ = code;
        return at + 2;
    }
    if ((code = code_unit(at, end)) > 0xFFFF) return NULL;
    at += 6;
    if (out && code >= 0xD800 && code < 0xE000) {
        uint32_t second = code_unit(at, end);
        if (code >= 0xDC00 || second < 0xDC00 || second >= 0xE000) return NULL;
        code = 0x10000 + ((code & 0x3FF) << 10 | (second & 0x3FF));
        at += 6;
    }
    if (out) *out = put_utf8(*out, code);
    return at;
}

/* A bit for each byte of a comparison's result. The fuzzer's build takes the portable way, so that it is tested too. */
INLINE uint64_t bits_of(Bytes flags) {
#if defined __SSE2__ && !defined __SANITIZE_ADDRESS__
    return (uint32_t)_mm_movemask_epi8((__m128i)flags);
#else
    const Bytes weights = {1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128};
    const uint64_t sum = 0x0101010101010101; /* multiplying by it adds up all bytes in the highest */
    Words bits = (Words)(flags & weights);
    return bits[0] * sum >> 56 | bits[1] * sum >> 56 << 8;
#endif
}

/* A bit for each quote, backslash and control character of a window. */
INLINE uint64_t stops_in(const uint8_t *window) {
    uint64_t stops = 0;
    for (int offset = 0; offset < WINDOW; offset += WIDTH) {
        Bytes bytes = load(window + offset);
        stops |= bits_of((Bytes)((bytes == '"') | (bytes == '\\') | (bytes < ' '))) << offset;
    }
    return stops;
}

/* Reads a string from after its opening quote. With `out`, its text is written there, and up to WINDOW bytes more. */
INLINE const uint8_t *scan_string(const uint8_t *at, const uint8_t *end, uint8_t **out) {
    while (end - at >= 2 * WINDOW) {
        const uint8_t *window = at;
        for (uint64_t stops = stops_in(window);; stops &= UINT64_MAX << (at - window)) {
            const uint8_t *stop = window + (stops ? __builtin_ctzll(stops) : WINDOW);
            if (out) memcpy(*out, at, WINDOW), *out += stop - at;
            at = stop;
            if (!stops) break;
            if (*at != '\\') return *at == '"' ? at + 1 : NULL;
            if (!(at = scan_escape(at, end, out))) return NULL;
            if (at - window >= WINDOW) break;
        }
    }
    while (at && byte_at(at, end) >= ' ') {
        if (*at == '"') return at + 1;
        if (*at == '\\') {
            at = scan_escape(at, end, out);
        } else {
            if (out) *(*out)++ = *at;
            at++;
        }
    }
    return NULL;
}

static const uint8_t *skip_string(const uint8_t *at, const uint8_t *end) { return scan_string(at, end, NULL); }

static const uint8_t *copy_string(const uint8_t *at, const uint8_t *end, uint8_t **target) {
    uint8_t *out = *target; /* a local can stay in a register */
    at = scan_string(at, end, &out);
    *target = out;
    return at;
}

static inline const uint8_t *skip_digits(const uint8_t *at, const uint8_t *end) {
    const uint8_t *start = at;
    while (at < end && *at >= '0' && *at <= '9') at++;
    return at > start ? at : NULL;
}

static inline const uint8_t *skip_word(const uint8_t *at, const uint8_t *end, const char *word) {
    size_t size = strlen(word);
    return (size_t)(end - at) >= size && !memcmp(at, word, size) ? at + size : NULL;
}

static const uint8_t *skip_number(const uint8_t *at, const uint8_t *end) {
    const uint8_t *start = at;
    at += byte_at(at, end) == '-';
    if (byte_at(at, end) == 'I') return skip_word(at, end, "Infinity");
    at = byte_at(at, end) == '0' ? at + 1 : skip_digits(at, end);
    if (at && byte_at(at, end) == '.') at = skip_digits(at + 1, end);
    if (at && (byte_at(at, end) | 0x20) == 'e') {
        uint8_t sign = byte_at(++at, end);
        at = skip_digits(at + (sign == '+' || sign == '-'), end);
    }
    return at && at - start <= LONGEST_NUMBER ? at : NULL;
}

/* Reads the name of a member of the object at the key `parent`, and sets `*key` to the key that it is. */
static const uint8_t *scan_name(const Scanner *scanner, const uint8_t *name, int parent, int *key) {
    const uint8_t *after = skip_string(name, scanner->end);
    *key = UNWANTED;
    if (!after || parent == UNWANTED) return after;
    size_t size = after - 1 - name;
    uint8_t decoded[LONGEST_ESCAPED_KEY + WINDOW], *decoded_end = decoded;
    if (memchr(name, '\\', size)) {
        if (size > LONGEST_ESCAPED_KEY || !copy_string(name, scanner->end, &decoded_end)) return NULL;
        name = decoded, size = decoded_end - decoded;
    }
    for (int index = 0; index < scanner->key_count; index++) {
        const Key *known = &scanner->keys[index];
        if (known->parent == parent && known->size == size && !memcmp(known->name, name, size)) *key = index;
    }
    return after;
}

static const uint8_t *scan_container(Scanner *scanner, const uint8_t *at, int key, int depth);

/* Copies an array or an object as it is written. Half of a surrogate pair is declined, as it is in a string. */
static const uint8_t *copy_container(Scanner *scanner, const uint8_t *start, int depth, uint8_t **target) {
    const uint8_t *after = scan_container(scanner, start, UNWANTED, depth);
    if (!after) return NULL;
    for (const uint8_t *at = start; (at = memchr(at, '\\', after - at));) {
        uint8_t character[4], *out = character;
        if (!(at = scan_escape(at, after, &out))) return NULL;
    }
    memcpy(*target, start, after - start);
    *target += after - start;
    return after;
}

static inline const uint8_t *scan_value(Scanner *scanner, const uint8_t *at, int key, int depth) {
    const uint8_t *end = scanner->end;
    uint8_t first = byte_at(at, end);
    if (key != UNWANTED) {
        uint64_t bit = (uint64_t)1 << key;
        if (scanner->seen & bit) return NULL;
        scanner->seen |= bit;
        if (!scanner->keys[key].out) return first == '{' ? scan_container(scanner, at, key, depth) : NULL;
        int is_copied_whole = scanner->keys[key].as_json && (first == '[' || first == '{');
        if (first != '"' && !is_copied_whole) return skip_word(at, end, "null");
        scanner->strings |= bit;
        if (is_copied_whole) return copy_container(scanner, at, depth, &scanner->keys[key].out);
        return copy_string(at + 1, end, &scanner->keys[key].out);
    }
    switch (first) {
    case '"': return skip_string(at + 1, end);
    case '{':
    case '[': return scan_container(scanner, at, UNWANTED, depth);
    case 't': return skip_word(at, end, "true");
    case 'f': return skip_word(at, end, "false");
    case 'n': return skip_word(at, end, "null");
    case 'N': return skip_word(at, end, "NaN");
    default: return skip_number(at, end);
    }
}

/* Reads an object or an array, which is the value of `key`. */
static const uint8_t *scan_container(Scanner *scanner, const uint8_t *at, int key, int depth) {
    const uint8_t *end = scanner->end;
    uint8_t closing = *at == '{' ? '}' : ']';
    if (depth == DEEPEST) return NULL;
    at = after_space(at + 1, end);
    if (byte_at(at, end) == closing) return at + 1;
    for (;; at = after_space(at + 1, end)) {
        int member = UNWANTED;
        if (closing == '}') {
            if (byte_at(at, end) != '"' || !(at = scan_name(scanner, at + 1, key, &member))) return NULL;
            if (byte_at(at = after_space(at, end), end) != ':') return NULL;
            at = after_space(at + 1, end);
        }
        if (!(at = scan_value(scanner, at, member, depth + 1))) return NULL;
        uint8_t next = byte_at(at = after_space(at, end), end);
        if (next != ',') return next == closing ? at + 1 : NULL;
    }
}

/* Reads a line with its line end. It is blank unless `*is_record` is set. UTF-8 is for the caller to check. */
static const uint8_t *scan_line(Scanner *scanner, const uint8_t *at, int *is_record) {
    const uint8_t *end = scanner->end;
    scanner->seen = scanner->strings = 0;
    at = after_space(at, end);
    if ((*is_record = byte_at(at, end) == '{')) {
        if (!(at = scan_container(scanner, at, RECORD, 0))) return NULL;
        at = after_space(at, end);
    }
    return byte_at(at, end) == '\n' ? at + (at < end) : NULL;
}
