/* A bounded cache of words and their ids, which both encoders use.
 *
 * A word has a home among the entries, and may also lie in the other three of its set. A hit away from home moves it
 * there, so that nearly every look-up reads one entry. What does not fit an entry goes to a pool, which is a ring.
 */
#pragma once
#include "machine.h"

enum {
    SHORT_WORD = 15,   /* bytes that an entry holds itself */
    LONG_WORD = 128,   /* longer words are not kept */
    INLINE_BYTES = 12, /* of ids */
    MOST_BYTES = 12 * LONG_WORD,
    WAYS = 4,
};

/* The last byte of a key is the size of a short word, or LONG_TAG, together with these flags. */
#define LONG_TAG ((uint64_t)0x10 << 56)
#define PART_TAG ((uint64_t)0x40 << 56)   /* the encoder keeps these keys apart from the others */
#define POOLED_TAG ((uint64_t)0x80 << 56) /* only in entries, so that the quick comparison fails */

typedef struct { uint64_t low, high; } Key; /* a short word's bytes, or a long one's hash and size */

typedef struct {
    Key key;
    uint32_t ids[INLINE_BYTES / 4]; /* or how far the pool was filled before the ids, which a long word's bytes follow */
    uint16_t size;                  /* of the ids, in bytes */
    uint16_t half_limit;            /* unigram: the ids hold while the running score is within twice this of zero */
} Entry;

typedef struct { Key key; Entry *home; } Probe;

typedef struct {
    Entry *entries;
    uint8_t *pool;
    uint64_t pool_size, pool_used; /* a power of two, and a count that never wraps */
    uint32_t filler;               /* stands in an entry's unused ids */
    unsigned shift, evictions;
} WordCache;

/* A short word's key is made in one vector, with the mask and the tag of its size. */
typedef uint64_t KeyVector __attribute__((vector_size(16)));
static struct { KeyVector masks[SHORT_WORD + 1], tags[SHORT_WORD + 1]; } BY_SIZE;

__attribute__((constructor)) static void tabulate_key_masks(void) {
    for (uint64_t size = 0; size <= SHORT_WORD; size++) {
        memset(&BY_SIZE.masks[size], 0xFF, size);
        BY_SIZE.tags[size] = (KeyVector){0, size << 56};
    }
}

INLINE Key long_key(const uint8_t *word, size_t size) {
    if (size > LONG_WORD) return (Key){0, LONG_TAG};
    uint64_t hash = load64(word + size - 8);
    for (size_t position = 0; position + 8 < size; position += 8)
        hash = (hash ^ hash >> 32) * 0x9E3779B97F4A7C15 + load64(word + position);
    return (Key){hash, LONG_TAG | size};
}

/* Make the keys of the words between `count` + 1 bounds, and start to fetch their homes. Reads 16 bytes past them. */
INLINE void cache_locate(
    const WordCache *cache, const uint8_t *text, const uint32_t *bounds, size_t count, uint64_t tag, Probe *probes
) {
    Entry *entries = cache->entries;
    unsigned shift = cache->shift;
    size_t start = bounds[0];
#pragma GCC unroll 4
    for (size_t index = 0; index < count; index++) {
        size_t end = bounds[index + 1], size = end - start;
        KeyVector key;
        if (__builtin_expect(size <= SHORT_WORD, 1)) {
            memcpy(&key, text + start, sizeof key);
            key = (key & BY_SIZE.masks[size]) | BY_SIZE.tags[size];
        } else {
            Key hashed = long_key(text + start, size);
            key = (KeyVector){hashed.low, hashed.high};
        }
        key |= (KeyVector){0, tag};
        memcpy(&probes[index].key, &key, sizeof key);
        probes[index].home = entries + ((key[0] * 0x9E3779B97F4A7C15 + key[1] * 0xD6E8FEB86659FD93) >> shift);
        prefetch(probes[index].home);
        start = end;
    }
}

/* Whether the word is at home with its ids inline. */
INLINE int cache_is_quick(const Probe *probe) {
    return !((probe->home->key.low ^ probe->key.low) | (probe->home->key.high ^ probe->key.high));
}

/* Append the ids of words while they are quick, and return the first that is not. Overwrites 16 bytes more. */
INLINE Probe *cache_copy_quick(Probe *probe, const Probe *end, uint8_t **cursor) {
    uint8_t *out = *cursor;
    for (; probe < end && __builtin_expect(cache_is_quick(probe), 1); probe++) {
        const Entry *entry = probe->home;
        size_t size = entry->size;
        memcpy(out, (const uint8_t *)entry + sizeof(Key), sizeof(Entry) - sizeof(Key));
        out += size;
    }
    *cursor = out;
    return probe;
}

INLINE Entry *cache_way(const WordCache *cache, const Probe *probe, size_t way) {
    return cache->entries + ((size_t)(probe->home - cache->entries) ^ way);
}

INLINE int cache_has_key(const Entry *entry, Key key) {
    return entry->key.low == key.low && (entry->key.high & ~POOLED_TAG) == key.high;
}

/* The word's ids, or NULL. After a hit, its entry is at home. */
INLINE const uint8_t *cache_find(const WordCache *cache, const Probe *probe, const uint8_t *word, size_t size) {
    Entry *home = probe->home;
    for (size_t way = 1; !cache_has_key(home, probe->key); way++) {
        if (way == WAYS) return NULL;
        Entry *other = cache_way(cache, probe, way);
        if (cache_has_key(other, probe->key)) {
            Entry moved = *other;
            *other = *home;
            *home = moved;
        }
    }
    if (!(home->key.high & POOLED_TAG)) return (const uint8_t *)home->ids;
    uint64_t place = load64((const uint8_t *)home->ids);
    if (cache->pool_used - place > cache->pool_size) return NULL; /* the ring has come round */
    const uint8_t *ids = cache->pool + (place & (cache->pool_size - 1));
    return size <= SHORT_WORD || memcmp(ids + home->size, word, size) == 0 ? ids : NULL;
}

/* Keep the ids of a word that `cache_find` was asked for. */
static void cache_store(
    WordCache *cache, const Probe *probe, const uint8_t *word, size_t size, const uint8_t *ids, size_t bytes, float limit
) {
    if (size > LONG_WORD || bytes > MOST_BYTES || limit < 2) return;
    Entry *entry = probe->home;
    if (!cache_has_key(entry, probe->key)) {
        for (size_t way = 1; entry->key.high && way < WAYS; way++) entry = cache_way(cache, probe, way);
        if (entry->key.high) entry = cache_way(cache, probe, cache->evictions++ % WAYS);
    }
    *entry = (Entry){probe->key, {cache->filler, cache->filler, cache->filler}, (uint16_t)bytes, (uint16_t)(limit / 2)};
    if (size <= SHORT_WORD && bytes <= INLINE_BYTES) {
        memcpy(entry->ids, ids, bytes);
        return;
    }
    size_t kept = size > SHORT_WORD ? size : 0, offset = cache->pool_used & (cache->pool_size - 1);
    entry->key.high |= POOLED_TAG;
    memcpy(entry->ids, &cache->pool_used, sizeof cache->pool_used);
    memcpy(cache->pool + offset, ids, bytes); /* the pool has room after its end for the last record of a round */
    memcpy(cache->pool + offset + bytes, word, kept);
    cache->pool_used += (bytes + kept + 3) & ~(size_t)3;
}
