/* Finds e-mail addresses and public IP addresses in UTF-8 text.
 *
 * Each search jumps with memchr to a character that its addresses must have, and looks around only there. It is given
 * the text from `start` to `stop`, and returns the first address at or after `from`, or an empty span at `stop`. */

#include <arpa/inet.h>
#include <stdint.h>
#include <string.h>
#include <strings.h>

typedef const uint8_t *Position;
typedef struct { Position start, stop; } Span;

static inline int is_digit(uint8_t c) { return (uint8_t)(c - '0') < 10; }
static inline int is_upper(uint8_t c) { return (uint8_t)(c - 'A') < 26; }
static inline int is_letter(uint8_t c) { return is_upper(c & ~32); }
static inline int is_alphanumeric(uint8_t c) { return is_letter(c) || is_digit(c); }
static inline int is_hex(uint8_t c) { return is_digit(c) || (uint8_t)((c | 32) - 'a') < 6; }
static inline int is_in(uint8_t c, const char *set) { return c && strchr(set, c); }

/* Whether two bytes are a Latin, Greek or Cyrillic letter. Scripts without spaces would give an address no end. */
static inline int is_wide_letter(Position at) {
    if (at[0] == 0xC3) return at[1] != 0x97 && at[1] != 0xB7;
    return (at[0] >= 0xC4 && at[0] <= 0xC9) || (at[0] >= 0xCC && at[0] <= 0xD3);
}

/* Whether a word is among these, each of which ends with a space. Case does not count. */
static int is_among(Position start, Position stop, const char *words) {
    for (const char *end; (end = strchr(words, ' ')); words = end + 1)
        if (end - words == stop - start && !strncasecmp(words, (const char *)start, stop - start)) return 1;
    return 0;
}

static Position mailbox_start(Position from, Position sign) {
    Position at = sign;
    while (at > from) {
        if (is_alphanumeric(at[-1]) || is_in(at[-1], "_%+-")) at--;
        else if (at[-1] == '.' && *at != '.') at--;
        else if (at[-1] == '\'' && at - from > 1 && is_letter(at[-2]) && is_letter(*at)) at--;
        else if (at - from > 1 && is_wide_letter(at - 2)) at -= 2;
        else break;
    }
    while (at < sign && is_in(*at, ".-")) at++;
    return at;
}

/* Returns the top-level domain of the host at `at`. It is empty if there is none. */
static Span top_level_domain(Position at, Position stop) {
    Span found = {at, at};
    for (int labels = 0;; labels++, at++) {
        Position label = at, letters = at;
        while (at < stop) {
            int size = is_alphanumeric(*at) || *at == '-' ? 1 : stop - at > 1 && is_wide_letter(at) ? 2 : 0;
            if (!size) break;
            if (letters == at && (size == 2 || is_letter(*at))) letters += size;
            at += size;
        }
        if (labels && letters - label > 1)
            found = (Span){label, at - label > 4 && is_among(label, label + 4, "xn-- ") ? at : letters};
        if (at == label || at == stop || *at != '.') return found;
    }
}

static Span next_email(Position start, Position from, Position stop) {
    for (Position sign = from; (sign = memchr(sign, '@', stop - sign)); sign++) {
        Position mailbox = mailbox_start(from, sign);
        Span domain = top_level_domain(sign + 1, stop);
        if (mailbox == sign || domain.start == domain.stop) continue;
        /* These are a file, as in logo@2x.png, and a repository, as in git@host.org:name. */
        if (is_among(domain.start, domain.stop, "png jpg jpeg gif svg webp avif css js ")) continue;
        if (is_among(mailbox, sign, "git ") && domain.stop < stop && is_in(*domain.stop, ":/")) continue;
        return (Span){mailbox, domain.stop};
    }
    return (Span){stop, stop};
}

/* The ranges are those of IANA's registry of special-purpose addresses, with multicast. */
static int is_public_ipv4(uint32_t address) {
    static const uint32_t ranges[][2] = {
        {0x00000000, 8},  {0x0A000000, 8},  {0x64400000, 10}, {0x7F000000, 8},  {0xA9FE0000, 16},
        {0xAC100000, 12}, {0xC0000000, 24}, {0xC0000200, 24}, {0xC0586300, 24}, {0xC0A80000, 16},
        {0xC6120000, 15}, {0xC6336400, 24}, {0xCB007100, 24}, {0xE0000000, 3},
    };
    for (size_t n = 0; n < sizeof ranges / sizeof *ranges; n++)
        if (!((address ^ ranges[n][0]) >> (32 - ranges[n][1]))) return 0;
    return 1;
}

/* Whether the text around four numbers shows them to be a version, or the number of a section. */
static int is_version(Position start, Span found, Position stop, uint32_t address) {
    Position at = found.start, after = found.stop;
    if (stop - after > 1 && is_in(*after, "-+")) {
        Position end = after + 1;
        while (end < stop && is_letter(*end)) end++;
        if (is_among(after + 1, end, "alpha beta rc dev pre snapshot release final build ")) return 1;
    }
    if (at == start || at[-1] == '\n') { /* a heading, as in "4.2.1.3 Results" */
        after += after < stop && *after == '.';
        return !(address & 0xF0F0F0F0) && stop - after > 2 && *after == ' ' && is_upper(after[1]) &&
               is_letter(after[2]) && !is_upper(after[2]);
    }
    if (at - start > 2 && at[-1] == '=' && is_in(at[-2], "=<>~") && is_alphanumeric(at[-3])) return 1;
    Position end = at;
    while (end > start && at - end < 4 && is_in(end[-1], " :=\"'.(-/")) end--;
    if (end - start > 1 && end[-2] == 0xC2 && end[-1] == 0xA7) return 1; /* the section sign */
    Position word = end;
    while (word > start && is_letter(word[-1])) word--;
    if (word == end || (*end == '.' && end - word > 3)) return 0;
    if (at - end == 1 && *end == '/' && is_upper(*word)) return 1;                   /* Chrome/120.0.0.0 */
    if (at - end == 1 && *end == '-' && !is_among(word, end, "ip host ")) return 1; /* lens-4.19.2.1 */
    if (end - word >= 7 && is_among(end - 7, end, "version ")) return 1;
    return is_among(word, end, "v ver versions build release rev revision firmware section sections sec chapter clause "
                               "paragraph table figure ec ");
}

static Span next_ipv4(Position start, Position from, Position stop) {
    for (Position dot = from; (dot = memchr(dot, '.', stop - dot)); dot++) {
        if (dot == from || !is_digit(dot[-1]) || stop - dot < 6 || !is_digit(dot[1])) continue;
        Span found = {dot, dot};
        while (found.start > from && is_digit(found.start[-1])) found.start--;
        while (found.stop < stop && (is_digit(*found.stop) ||
                                     (*found.stop == '.' && stop - found.stop > 1 && is_digit(found.stop[1]))))
            found.stop++;
        dot = found.stop - 1;
        if (found.start > start && is_letter(found.start[-1])) continue;
        if (found.stop < stop && is_letter(*found.stop)) continue;
        uint32_t address = 0;
        int count = 0;
        for (Position at = found.start; at < found.stop && count < 5; at++, count++) {
            Position first = at;
            uint32_t number = 0;
            while (at < found.stop && *at != '.' && number < 256) number = 10 * number + *at++ - '0';
            if (number > 255 || (*first == '0' && at - first > 1)) count = 5;
            address = address << 8 | number;
            if (at == found.stop) at--;
        }
        if (count == 4 && is_public_ipv4(address) && !is_version(start, found, stop, address)) return found;
    }
    return (Span){stop, stop};
}

/* Public addresses lie in 2000::/3, without the IETF's 2001::/23 and the two ranges for documentation. */
static int is_public_ipv6(Span found) {
    char text[INET6_ADDRSTRLEN] = {0};
    uint8_t bytes[16];
    if (found.stop - found.start >= INET6_ADDRSTRLEN) return 0;
    memcpy(text, found.start, found.stop - found.start);
    if (inet_pton(AF_INET6, text, bytes) != 1) return 0;
    uint32_t top = (uint32_t)bytes[0] << 24 | bytes[1] << 16 | bytes[2] << 8 | bytes[3];
    return top >> 29 == 1 && top >> 9 != 0x20010000 >> 9 && top != 0x20010DB8 && top >> 12 != 0x3FFF0;
}

static Span next_ipv6(Position start, Position from, Position stop) {
    for (Position colon = from; (colon = memchr(colon, ':', stop - colon)); colon++) {
        /* A second group is required, since 2000::2 is more likely a slice of an array. */
        if (colon - from < 4 || !is_in(colon[-4], "23") || stop - colon < 2 || !is_hex(colon[1])) continue;
        Span found = {colon - 4, colon};
        if (!is_hex(colon[-3]) || !is_hex(colon[-2]) || !is_hex(colon[-1])) continue;
        if (found.start > start && is_alphanumeric(found.start[-1])) continue;
        while (found.stop < stop && (is_hex(*found.stop) || *found.stop == ':')) found.stop++;
        colon = found.stop - 1;
        if (*colon == ':' && colon[-1] != ':') found.stop--;
        if (!(found.stop < stop && is_letter(*found.stop)) && is_public_ipv6(found)) return found;
    }
    return (Span){stop, stop};
}
