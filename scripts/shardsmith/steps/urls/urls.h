/* Takes URLs apart and hashes them, so that those which differ only in how they are written get one hash. */

#include <stdint.h>
#include <string.h>

typedef const uint8_t *Position;
typedef struct { Position start, stop; } Span;
typedef struct { Span host, path; } Url; /* The path has the query, and no fragment or closing slash. */

#define HASH_START 0xCBF29CE484222325ULL

static inline int is_digit(uint8_t c) { return (uint8_t)(c - '0') < 10; }
static inline uint8_t lower(uint8_t c) { return (uint8_t)(c - 'A') < 26 ? c + 32 : c; }
static inline int is_letter(uint8_t c) { return (uint8_t)(lower(c) - 'a') < 26; }
static inline int is_in(uint8_t c, const char *set) { return c && strchr(set, c); }
static inline int hex_value(uint8_t c) { return is_digit(c) ? c - '0' : (uint8_t)(lower(c) - 'a') < 6 ? lower(c) - 87 : -1; }

static inline uint64_t extended(uint64_t hash, uint8_t c) {
    hash = (hash ^ lower(c)) * 0x9E3779B97F4A7C15ULL;
    return hash ^ hash >> 32;
}

/* The scheme may be missing. The host has no credentials, port, brackets or closing dot. */
static Url parsed(Position at, Position stop) {
    while (at < stop && (*at <= ' ' || *at == '<')) at++;
    while (at < stop && (stop[-1] <= ' ' || stop[-1] == '>')) stop--;
    Position end = at;
    while (end < stop && (is_letter(*end) || is_digit(*end) || *end == '+' || *end == '-')) end++;
    if (stop - end > 2 && !memcmp(end, "://", 3)) at = end + 3;
    else if (stop - at > 1 && !memcmp(at, "//", 2)) at += 2;
    int colons = 0;
    for (end = at; end < stop && *end != '/' && *end != '?' && *end != '#' && *end != '\\'; end++) {
        colons += *end == ':';
        if (*end == '@') at = end + 1, colons = 0;
    }
    Position fragment = memchr(end, '#', stop - end), mark;
    Url url = {{at, end}, {end, fragment ? fragment : stop}};
    if (at < end && *at == '[' && (mark = memchr(at, ']', end - at))) url.host = (Span){at + 1, mark};
    else if (colons == 1) url.host.stop = memchr(at, ':', end - at);
    while (url.host.stop > url.host.start && url.host.stop[-1] == '.') url.host.stop--;
    while (url.path.stop > url.path.start && is_in(url.path.stop[-1], "/?")) url.path.stop--;
    return url;
}

static int is_ascii(Span span) {
    uint8_t bits = 0;
    for (Position at = span.start; at < span.stop; at++) bits |= *at;
    return bits < 128;
}

static Span without_www(Span host) {
    Position at = host.start;
    if (host.stop - at > 4 && lower(at[0]) == 'w' && lower(at[1]) == 'w' && lower(at[2]) == 'w' && at[3] == '.')
        host.start += 4;
    return host;
}

/* Sorted hashes are spread evenly, so the search starts where this one should lie and widens from there. */
static int has(const uint64_t *hashes, int64_t count, uint64_t hash) {
    int64_t low = (int64_t)((hash >> 11) * 0x1p-53 * count), high = low;
    for (int64_t step = 256; low > 0 && (low >= count || hashes[low] > hash); step *= 2) low = low > step ? low - step : 0;
    for (int64_t step = 256; high < count && hashes[high] <= hash; step *= 2) high = count - high > step ? high + step : count;
    while (low < high) {
        int64_t middle = (low + high) / 2;
        if (hashes[middle] == hash) return 1;
        if (hashes[middle] < hash) low = middle + 1; else high = middle;
    }
    return 0;
}

/* A host is hashed from its end, so that the hashes of the domains above it arise on the way. */
static uint64_t host_hash(Span host) {
    uint64_t hash = HASH_START;
    for (Position at = host.stop; at > host.start;) hash = extended(hash, *--at);
    return hash;
}

/* Adds the path's next character, with any percent-encoding undone. */
static inline uint64_t with_next(uint64_t hash, Position *at, Position stop) {
    Position c = (*at)++;
    if (*c != '%' || stop - c < 3 || hex_value(c[1]) < 0 || hex_value(c[2]) < 0) return extended(hash, *c);
    *at += 2;
    return extended(hash, 16 * hex_value(c[1]) + hex_value(c[2]));
}

static uint64_t path_start(Url url) { return extended(host_hash(without_www(url.host)), '/'); }

static uint64_t entry_hash(Url url) {
    if (url.path.start == url.path.stop) return host_hash(url.host);
    uint64_t hash = path_start(url);
    for (Position at = url.path.start + (*url.path.start == '/'); at < url.path.stop;) hash = with_next(hash, &at, url.path.stop);
    return hash;
}

static int is_listed(Url url, const uint64_t *hashes, int64_t count) {
    uint64_t hash = HASH_START;
    for (Position at = url.host.stop; at > url.host.start;) {
        hash = extended(hash, *--at);
        if ((at == url.host.start || at[-1] == '.') && has(hashes, count, hash)) return 1;
    }
    if (url.path.start == url.path.stop) return 0;
    hash = path_start(url);
    for (Position at = url.path.start + (*url.path.start == '/'); at < url.path.stop;) {
        hash = with_next(hash, &at, url.path.stop);
        if ((at == url.path.stop || *at == '/' || *at == '?' || *at == '&') && has(hashes, count, hash)) return 1;
    }
    return 0;
}

/* The rest is for the lines of a list. */

static Span next_word(Position at, Position stop) {
    while (at < stop && *at <= ' ') at++;
    Span word = {at, at};
    if (at < stop && *at != '#')
        while (word.stop < stop && *word.stop > ' ') word.stop++;
    return word;
}

static int is_ip_address(Span word) {
    int dots = 0, colons = 0, letters = 0;
    for (Position at = word.start; at < word.stop && *at != '%'; at++) {
        if (*at != '.' && *at != ':' && hex_value(*at) < 0) return 0;
        dots += *at == '.', colons += *at == ':', letters += is_letter(*at);
    }
    return colons > 1 || (dots == 3 && !letters);
}

/* Takes off quotes, and the marks in "||example.com^", "*.example.com" and ".example.com". */
static Span without_marks(Span word) {
    while (word.start < word.stop && is_in(*word.start, "\"|*.")) word.start++;
    while (word.start < word.stop && is_in(word.stop[-1], "\"^,*")) word.stop--;
    return word;
}

static int is_host(Span host) {
    for (Position at = host.start; at < host.stop; at++)
        if (!(is_letter(*at) || is_digit(*at) || *at > 127 || is_in(*at, ".-_:"))) return 0;
    return host.start < host.stop;
}

/* An ad blocker's rule such as "example.com##.banner" is about a part of a page, and must not block the host. */
static int hides_element(Span word) {
    Position mark = memchr(word.start, '#', word.stop - word.start);
    return mark && word.stop - mark > 1 && is_in(mark[1], "#@?$");
}
