/* Follows the open tags of a page without parsing it. In doubt, a tag counts as still open. */

#include <stdint.h>
#include <string.h>

#define MOST_TRACKED 4096
#define NAME(a, b, c, d, e, f) \
    ((uint64_t)(a) | (uint64_t)(b) << 8 | (uint64_t)(c) << 16 | (uint64_t)(d) << 24 | (uint64_t)(e) << 32 | \
     (uint64_t)(f) << 40)

enum tag_class { ORDINARY, VOID_TAG, RAW_TEXT, OPTIONAL_END, SHAPE };

static enum tag_class class_of(uint64_t name) {
    switch (name) {
    case NAME('b', 'r', 0, 0, 0, 0):
    case NAME('h', 'r', 0, 0, 0, 0):
    case NAME('i', 'm', 'g', 0, 0, 0):
    case NAME('w', 'b', 'r', 0, 0, 0):
    case NAME('c', 'o', 'l', 0, 0, 0):
    case NAME('b', 'a', 's', 'e', 0, 0):
    case NAME('l', 'i', 'n', 'k', 0, 0):
    case NAME('m', 'e', 't', 'a', 0, 0):
    case NAME('i', 'n', 'p', 'u', 't', 0):
    case NAME('s', 'o', 'u', 'r', 'c', 'e'):
        return VOID_TAG;
    case NAME('s', 't', 'y', 'l', 'e', 0):
    case NAME('s', 'c', 'r', 'i', 'p', 't'):
        return RAW_TEXT;
    case NAME('p', 0, 0, 0, 0, 0):
    case NAME('l', 'i', 0, 0, 0, 0):
    case NAME('o', 'p', 't', 'i', 'o', 'n'):
        return OPTIONAL_END;
    /* Shapes of SVG usually close themselves, and the end of their parent closes them in any case. */
    case NAME('u', 's', 'e', 0, 0, 0):
    case NAME('p', 'a', 't', 'h', 0, 0):
    case NAME('r', 'e', 'c', 't', 0, 0):
    case NAME('l', 'i', 'n', 'e', 0, 0):
    case NAME('s', 't', 'o', 'p', 0, 0):
    case NAME('c', 'i', 'r', 'c', 'l', 'e'):
        return SHAPE;
    default:
        return ORDINARY;
    }
}

/* Return the first eight characters of the name at `at` in lower case, or 0 if no letter stands there. */
static uint64_t name_at(const unsigned char *at, const unsigned char *end) {
    uint64_t name = 0;
    if (at >= end || (unsigned)((*at | 32) - 'a') >= 26) return 0;
    for (int shift = 0; shift < 64 && at < end && *at > ' ' && *at != '>' && *at != '/'; shift += 8)
        name |= (uint64_t)(*at++ | 32) << shift;
    return name;
}

static const unsigned char *find_byte(const unsigned char *at, const unsigned char *end, int byte) {
    const unsigned char *found = at < end ? (const unsigned char *)memchr(at, byte, end - at) : NULL;
    return found ? found : end;
}

/* Return the most tags that are open at once. Write the places at which that number reaches `first`, twice `first`
   and so on to `places`, which has room for 64, and their number to `count`. */
static size_t most_open_tags(const unsigned char *page, size_t size, size_t first, size_t *places, size_t *count) {
    const unsigned char *end = page + size;
    uint64_t stack[MOST_TRACKED], name;
    size_t open = 0, most = 0;
    size_t foreign = 0; /* The level of the outermost open <svg> or <math>. Within it, every element has content. */
    *count = 0;
    for (const unsigned char *at = page; (at = find_byte(at, end, '<')) + 3 < end; at++) {
        if (!memcmp(at, "<!--", 4)) {
            do at = find_byte(at + 1, end, '>');
            while (at < end && memcmp(at - 2, "--", 2));
        } else if (at[1] == '/') {
            size_t top = open <= MOST_TRACKED ? open : 0;
            name = name_at(at + 2, end);
            int most_skipped = name == NAME('f', 'o', 'r', 'm', 0, 0) ? 0 : 64; /* </form> closes nothing within it. */
            for (int skipped = 0; top && stack[top - 1] != name && skipped < most_skipped; skipped++) {
                enum tag_class inner = class_of(stack[top - 1]);
                top = inner == OPTIONAL_END || (inner == SHAPE && foreign) ? top - 1 : 0;
            }
            if (top && stack[top - 1] == name) open = top - 1;
            if (open < foreign) foreign = 0;
        } else if ((name = name_at(at + 1, end)) && !foreign && class_of(name) == RAW_TEXT) {
            do at = find_byte(at + 1, end, '<');
            while (at + 2 < end && !(at[1] == '/' && name_at(at + 2, end) == name));
        } else if (name && (foreign || class_of(name) != VOID_TAG)) {
            if (!foreign && (name == NAME('s', 'v', 'g', 0, 0, 0) || name == NAME('m', 'a', 't', 'h', 0, 0)))
                foreign = open + 1;
            if (open < MOST_TRACKED) stack[open] = name;
            if (++open > most && (most = open) == first << *count) places[(*count)++] = at - page;
        }
        if (at >= end) break;
    }
    return most;
}
