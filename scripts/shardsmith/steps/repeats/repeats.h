/* The loops of `dedup_lines` and `dedup_substrings`. Results depend on the hashes, so a change needs new versions. */

#include <stdint.h>
#include <string.h>
#include <unistd.h>

#define BASE 0xD6E8FEB86659FD93ULL
#define SEPARATOR 0xFF /* It follows each document in a file of texts, and is no byte of UTF-8. */
#define CHUNK 4096

static inline uint64_t folded(uint64_t left, uint64_t right) {
    __uint128_t product = (__uint128_t)left * right;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static uint64_t hash_bytes(const uint8_t *text, int64_t size) {
    uint64_t value = folded(size + 1, BASE), word;
    for (; size >= 8; text += 8, size -= 8) {
        memcpy(&word, text, 8);
        value = folded(value ^ word, 0x9E3779B97F4A7C15ULL) + BASE;
    }
    for (word = 0; size; size--) word = word << 8 | text[size - 1];
    return folded(folded(value ^ word, 0x9E3779B97F4A7C15ULL), BASE);
}

/* Whether these `size` bytes are one character that Python's `str.strip` removes. */
static inline int is_space(const uint8_t *text, int size) {
    if (size == 1) return (text[0] >= 9 && text[0] <= 13) || (text[0] >= 28 && text[0] <= 32);
    if (size == 2) return text[0] == 0xC2 && (text[1] == 0x85 || text[1] == 0xA0);
    uint32_t bytes = text[0] << 16 | text[1] << 8 | text[2];
    return (bytes >= 0xE28080 && bytes <= 0xE2808A) || bytes == 0xE19A80 || bytes == 0xE280A8 || bytes == 0xE280A9 ||
           bytes == 0xE280AF || bytes == 0xE2819F || bytes == 0xE38080;
}

/* Move the ends of a span inwards, past any white space. */
static void strip(const uint8_t *text, int64_t *start, int64_t *stop) {
    for (int size = 1; size <= 3 && size <= *stop - *start; size++)
        if (is_space(text + *start, size)) *start += size, size = 0;
    for (int size = 1; size <= 3 && size <= *stop - *start; size++)
        if (is_space(text + *stop - size, size)) *stop -= size, size = 0;
}

/* Write five numbers for each line that is not blank, as `lines.LINE` names them. With no `found`, only count. */
static int64_t find_lines(const uint8_t *text, const int64_t *offsets, int64_t rows, int64_t *found) {
    int64_t count = 0;
    for (int64_t row = 0; row < rows; row++) {
        for (int64_t start = offsets[row], end = offsets[row + 1], gap = 0, stop; start < end; start = stop + 1, gap++) {
            const uint8_t *line_end = memchr(text + start, '\n', end - start);
            int64_t first = start, last = stop = line_end ? line_end - text : end;
            strip(text, &first, &last);
            if (first == last) continue;
            if (found) {
                int64_t *line = found + 5 * count;
                line[0] = hash_bytes(text + first, last - first);
                line[1] = row, line[2] = start, line[3] = stop - (text[stop - 1] == '\r'), line[4] = gap;
            }
            count++, gap = 0;
        }
    }
    return count;
}

/* Robust winnowing (Schleimer, Wilkerson and Aiken, 2003): of any `window` consecutive stretches of `gram` bytes, the
   one with the lowest hash is an anchor. Writes a key and a place for each, as far as there is `room`, and returns how
   many there are. Places count a separator after each document. `recent` has `mask + 1 >= window` items. */
static int64_t find_anchors(const uint8_t *text, const int64_t *offsets, int64_t rows, int64_t gram, int64_t window,
                            uint64_t *recent, int64_t mask, uint64_t *found, int64_t room) {
    uint64_t power = 1;
    int64_t count = 0;
    for (int64_t at = 0; at < gram; at++) power *= BASE;
    for (int64_t row = 0; row < rows; row++) {
        const uint8_t *document = text + offsets[row];
        int64_t grams = offsets[row + 1] - offsets[row] - gram + 1, chosen = -1;
        uint64_t value = 0, lowest = 0;
        if (grams < window) continue;
        for (int64_t at = 0; at < gram; at++) value = value * BASE + document[at] + 1;
        for (int64_t at = 0; at < grams; at++) {
            if (at) value = value * BASE + (document[at + gram - 1] + 1 - power * (document[at - 1] + 1));
            uint64_t rank = recent[at & mask] = value * BASE;
            if (chosen > at - window) {
                if (rank >= lowest) continue;
                lowest = rank, chosen = at;
            } else {
                lowest = rank, chosen = at;
                for (int64_t back = at - 1; back > at - window; back--)
                    if (recent[back & mask] < lowest) lowest = recent[back & mask], chosen = back;
            }
            if (count < room) {
                found[2 * count] = folded(lowest ^ lowest >> 32, BASE);
                found[2 * count + 1] = offsets[row] + row + chosen;
            }
            count++;
        }
    }
    return count;
}

/* Return how many bytes two files of texts share from these places on, within their documents, or -1 for an error.
   `whole` gets how many of them make whole characters. */
static int64_t shared_after(int file, int64_t place, int other_file, int64_t other_place, int64_t *whole) {
    uint8_t ours[CHUNK], theirs[CHUNK];
    for (int64_t count = 0, wanted = CHUNK / 4;; wanted = CHUNK) {
        int64_t size = pread(file, ours, wanted, place + count);
        int64_t other_size = pread(other_file, theirs, wanted, other_place + count), at = 0;
        if (size <= 0 || other_size <= 0) return -1;
        int64_t both = size < other_size ? size : other_size;
        const uint8_t *separator = memchr(ours, SEPARATOR, both);
        int64_t most = separator ? separator - ours : both;
        while (at + 8 <= most && !memcmp(ours + at, theirs + at, 8)) at += 8;
        while (at < most && ours[at] == theirs[at]) at++;
        int64_t character = at - (at == both);
        while (character >= 0 && (ours[character] & 0xC0) == 0x80) character--;
        if (character >= 0) *whole = count + character;
        count += at;
        if (at < both) return count;
    }
}

/* The same for up to `most` bytes before these places. `most` is at most `CHUNK`. */
static int64_t shared_before(int file, int64_t place, int other_file, int64_t other_place, int64_t most) {
    uint8_t ours[CHUNK], theirs[CHUNK];
    if (most > place) most = place;
    if (most > other_place) most = other_place;
    if (pread(file, ours, most, place - most) != most || pread(other_file, theirs, most, other_place - most) != most)
        return -1;
    int64_t at = most;
    while (at && ours[at - 1] == theirs[at - 1] && ours[at - 1] != SEPARATOR) at--;
    return most - at;
}
