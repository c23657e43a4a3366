/* Finds the rows of a fastText model that a text stands for, and averages them. */
#include <stdint.h>
#include <string.h>

#define INLINE static inline __attribute__((always_inline))
enum { KEY_BYTES = 32, CHUNK_BYTES = 1024, CHUNK_WORDS = CHUNK_BYTES / 2 + 2, MOST_WORD_NGRAMS = 64 };
enum { IS_LABEL = -1, AFTER_WORD = 10 }; /* In the dictionary, a NUL, a count and a type follow each word. */
static const uint32_t FNV_START = 2166136261u;
static const uint8_t END[] = "</s>";

/* Open addressing. Each slot has a key and a value, which is -1 if the slot is free. */
typedef struct { const int32_t *slots; uint32_t mask; } Table;

typedef struct {
    const uint8_t *spellings; /* the dictionary's words and then its labels, each with its count and type after it */
    const int64_t *starts;
    Table words, kept_buckets;
    int is_pruned, word_count, buckets, min_chars, max_chars, word_ngrams, width;
    const float *rows;
    uint8_t *cache;
    uint32_t cache_mask, entry_bytes;
} Model;

/* A word in the cache, with the sum of its own row and those of its subwords. */
typedef struct { uint64_t key[KEY_BYTES / 8]; uint32_t hash; int32_t count; float sum[]; } Entry;

INLINE uint32_t first_slot(uint32_t key, uint32_t mask) { return ((uint64_t)(key * 2654435761u) * (mask + 1ull)) >> 32; }

INLINE uint8_t is_space(uint8_t byte) { return (byte == ' ') | (byte == 0) | ((uint8_t)(byte - '\t') <= '\r' - '\t'); }

/* fastText hashes bytes as signed numbers. */
INLINE uint32_t hash_byte(uint32_t hash, uint8_t byte) { return (hash ^ (uint32_t)(int8_t)byte) * 16777619u; }

static uint32_t hash_of(const uint8_t *word, int64_t length) {
    uint32_t hash = FNV_START;
    for (int64_t i = 0; i < length; i++) hash = hash_byte(hash, word[i]);
    return hash;
}

/* Returns the word's number in the dictionary, or -1. */
static int32_t find_word(const Model *model, const uint8_t *word, int64_t length, uint32_t hash) {
    for (uint32_t slot = first_slot(hash, model->words.mask);; slot = (slot + 1) & model->words.mask) {
        const int32_t *pair = model->words.slots + 2 * (int64_t)slot, id = pair[1];
        if (id < 0) return -1;
        if ((uint32_t)pair[0] == hash && model->starts[id + 1] - model->starts[id] - AFTER_WORD == length &&
            !memcmp(model->spellings + model->starts[id], word, length))
            return id;
    }
}

/* Returns the row of an n-gram's bucket, or -1 if it was pruned. */
INLINE int64_t bucket_row(const Model *model, uint32_t bucket) {
    if (!model->is_pruned) return (int64_t)model->word_count + bucket;
    for (uint32_t slot = first_slot(bucket, model->kept_buckets.mask);; slot = (slot + 1) & model->kept_buckets.mask) {
        const int32_t *pair = model->kept_buckets.slots + 2 * (int64_t)slot;
        if (pair[1] < 0) return -1;
        if ((uint32_t)pair[0] == bucket) return (int64_t)model->word_count + pair[1];
    }
}

INLINE void add(float *restrict sum, const float *restrict row, int width) {
    for (int i = 0; i < width; i++) sum[i] += row[i];
}

INLINE int is_end(const uint8_t *word, int64_t length) { return length == 4 && !memcmp(word, END, 4); }

INLINE int is_label(const Model *model, const uint8_t *word, int64_t length, int32_t id) {
    return id < 0 ? length >= 9 && !memcmp(word, "__label__", 9) : id >= model->word_count;
}

/* A longer n-gram's hash. The hashes of words count as signed numbers here. */
INLINE uint64_t extended(uint64_t hash, uint32_t word) { return hash * 116049371 + (uint64_t)(int64_t)(int32_t)word; }

/* Fills all of an entry but its key. The subwords are those of the word between < and >. */
INLINE void sum_word(const Model *model, const uint8_t *word, int64_t length, Entry *entry, int width) {
    int32_t id = find_word(model, word, length, entry->hash = hash_of(word, length));
    memset(entry->sum, 0, width * sizeof(float));
    entry->count = is_label(model, word, length, id) ? IS_LABEL : id >= 0;
    if (entry->count == IS_LABEL) return;
    if (id >= 0) add(entry->sum, model->rows + (int64_t)id * width, width);
    if (model->max_chars <= 0 || is_end(word, length)) return;
    int64_t rows[64];
    int waiting = 0;
    for (int64_t start = -1; start < length; start++) {
        if (start >= 0 && (word[start] & 0xC0) == 0x80) continue;
        uint32_t hash = FNV_START;
        int64_t at = start;
        for (int chars = 1; chars <= model->max_chars && at <= length; chars++) {
            hash = hash_byte(hash, at < 0 ? '<' : at == length ? '>' : word[at]);
            for (at++; at < length && (word[at] & 0xC0) == 0x80; at++) hash = hash_byte(hash, word[at]);
            if (chars < model->min_chars || (chars == 1 && start < 0)) continue;
            int64_t row = bucket_row(model, hash % (uint32_t)model->buckets);
            if (row < 0) continue;
            __builtin_prefetch(model->rows + row * width);
            rows[waiting++] = row;
            entry->count += entry->count < INT32_MAX;
            if (waiting < 64) continue;
            for (int i = 0; i < waiting; i++) add(entry->sum, model->rows + rows[i] * width, width);
            waiting = 0;
        }
    }
    for (int i = 0; i < waiting; i++) add(entry->sum, model->rows + rows[i] * width, width);
}

typedef struct { const uint8_t *start; int64_t length; uint64_t key[KEY_BYTES / 8]; Entry *entry; } Word;

/* No word has a NUL, so padding with NULs gives each its own key. Bytes up to `limit` may be read. */
INLINE void locate(const Model *model, Word *word, const uint8_t *limit) {
    static const uint8_t MASKS[2 * KEY_BYTES] = {[0 ... KEY_BYTES - 1] = 0xFF};
    uint64_t mask[KEY_BYTES / 8], key[KEY_BYTES / 8] = {0};
    if (word->length > KEY_BYTES) { word->entry = NULL; return; }
    if (limit - word->start >= KEY_BYTES) memcpy(key, word->start, KEY_BYTES);
    else memcpy(key, word->start, word->length);
    memcpy(mask, MASKS + KEY_BYTES - word->length, KEY_BYTES);
    for (int i = 0; i < KEY_BYTES / 8; i++) word->key[i] = key[i] & mask[i];
    uint64_t mixed = word->key[0] ^ (word->key[1] + word->key[2] * 31 + word->key[3] * 961) * 0xC2B2AE3D27D4EB4Full;
    mixed = (mixed ^ mixed >> 29) * 0x9E3779B97F4A7C15ull;
    word->entry = (Entry *)(model->cache + (mixed >> 40 & model->cache_mask) * model->entry_bytes);
    __builtin_prefetch(word->entry);
    __builtin_prefetch((uint8_t *)word->entry + model->entry_bytes - 1);
}

/* Returns a bit for each of up to 64 bytes. The first loop is one that compilers vectorize. */
INLINE uint64_t spaces_in(const uint8_t *text, int length) {
    uint8_t bytes[64] = {0};
    uint64_t bits = 0, eight;
    if (length == 64) memcpy(bytes, text, 64);
    else memcpy(bytes, text, length);
    for (int i = 0; i < 64; i++) bytes[i] = is_space(bytes[i]);
    for (int i = 0; i < 64; i += 8) {
        memcpy(&eight, bytes + i, 8);
        bits |= (eight * 0x0102040810204080ull >> 56) << i;
    }
    return bits;
}

/* Finds the words that start in the next chunk, and moves `*at` past them. The text's last word is </s>. */
INLINE int split(const Model *model, const uint8_t **at, const uint8_t *stop, Word *words) {
    const uint8_t *text = *at;
    int size = stop - text < CHUNK_BYTES ? stop - text : CHUNK_BYTES, count = 0;
    int64_t edges[CHUNK_BYTES + 2], end = size;
    uint64_t was_space = 1;
    for (int start = 0; start < size; start += 64) {
        int length = size - start < 64 ? size - start : 64;
        uint64_t spaces = spaces_in(text + start, length), changes = spaces ^ (spaces << 1 | was_space);
        for (changes &= ~0ull >> (64 - length); changes; changes &= changes - 1)
            edges[count++] = start + __builtin_ctzll(changes);
        was_space = spaces >> 63;
    }
    if (count & 1) {
        while (text + end < stop && !is_space(text[end])) end++;
        edges[count++] = end;
    }
    count /= 2;
    for (int i = 0; i < count; i++) {
        words[i].start = text + edges[2 * i], words[i].length = edges[2 * i + 1] - edges[2 * i];
        locate(model, words + i, stop);
    }
    if ((*at = text + end) == stop) {
        words[count].start = END, words[count].length = 4;
        locate(model, words + count++, END + 4);
    }
    return count;
}

INLINE int is_cached(const Word *word) {
    if (!word->entry) return 0;
    const uint64_t *a = word->key, *b = word->entry->key;
    return !((a[0] ^ b[0]) | (a[1] ^ b[1]) | (a[2] ^ b[2]) | (a[3] ^ b[3]));
}

/* Looking a word up waits for memory three times. Here, the words that are not in the cache share those waits. */
INLINE void prefetch_new_words(const Model *model, const Word *words, int count) {
    int64_t found[CHUNK_WORDS];
    int missing = 0;
    for (int i = 0; i < count; i++) {
        found[missing] = i;
        missing += !is_cached(words + i);
    }
    for (int i = 0; i < missing; i++) {
        const Word *word = words + found[i];
        found[i] = 2 * (int64_t)first_slot(hash_of(word->start, word->length), model->words.mask) + 1;
        __builtin_prefetch(model->words.slots + found[i]);
    }
    for (int i = 0; i < missing; i++) {
        int32_t id = model->words.slots[found[i]];
        found[i] = id < 0 || id >= model->word_count ? 0 : id;
        __builtin_prefetch(model->starts + found[i]);
        __builtin_prefetch(model->rows + found[i] * model->width);
    }
    for (int i = 0; i < missing; i++) __builtin_prefetch(model->spellings + model->starts[found[i]]);
}

/* `spare` is an entry for words that are too long for the cache, and `sum` has room for a row. */
INLINE void mean_of(const Model *model, const uint8_t *text, const uint8_t *stop, double *mean, Entry *spare,
                    float *restrict sum, int width) {
    Word words[CHUNK_WORDS];
    uint64_t open[MOST_WORD_NGRAMS], end_key = 0; /* the hashes of the n-grams that end with the last word */
    int64_t total = 0, rows[2 * CHUNK_WORDS + MOST_WORD_NGRAMS];
    int open_count = 0, has_ended = 0;
    memcpy(&end_key, END, 4);
    memset(mean, 0, width * sizeof(double));
    while (!has_ended) {
        int count = split(model, &text, stop, words), waiting = 0;
        prefetch_new_words(model, words, count);
        memset(sum, 0, width * sizeof(float));
        for (const Word *word = words; word < words + count && !has_ended; word++) {
            Entry *entry = word->entry;
            if (!is_cached(word)) {
                if (entry) memcpy(entry->key, word->key, KEY_BYTES);
                else entry = spare;
                sum_word(model, word->start, word->length, entry, width);
            }
            has_ended = entry->key[0] == end_key; /* fastText also stops at a </s> within the text. */
            if (entry->count == IS_LABEL) continue;
            add(sum, entry->sum, width);
            total += entry->count;
            if (model->word_ngrams <= 1) continue;
            for (int n = open_count; n > 0; n--) {
                open[n] = extended(open[n - 1], entry->hash);
                int64_t row = bucket_row(model, open[n] % (uint64_t)model->buckets);
                if (row >= 0) __builtin_prefetch(model->rows + (rows[waiting++] = row) * width);
            }
            open[0] = extended(0, entry->hash);
            open_count += open_count < model->word_ngrams - 1;
            if (waiting < 2 * CHUNK_WORDS) continue;
            for (total += waiting; waiting;) add(sum, model->rows + rows[--waiting] * width, width);
        }
        for (total += waiting; waiting;) add(sum, model->rows + rows[--waiting] * width, width);
        for (int i = 0; i < width; i++) mean[i] += sum[i];
    }
    for (int i = 0; i < width && total; i++) mean[i] /= total;
}

/* The usual widths have code of their own: those of `like`, of two labels, and of lid.176. */
static void mean_row(const Model *model, const uint8_t *text, const uint8_t *stop, double *mean, void *spare, float *sum) {
    float few[16];
    if (model->width == 1) mean_of(model, text, stop, mean, spare, few, 1);
    else if (model->width == 2) mean_of(model, text, stop, mean, spare, few, 2);
    else if (model->width == 16) mean_of(model, text, stop, mean, spare, few, 16);
    else mean_of(model, text, stop, mean, spare, sum, model->width);
}

/* Lists the rows of a text in a model of words and bigrams, unpruned and without subwords. Returns their count. */
static int64_t list_rows(const Model *model, const uint8_t *text, const uint8_t *stop, int32_t *rows) {
    int64_t count = 0;
    uint32_t previous = 0;
    for (int has_previous = 0, has_ended = 0; !has_ended;) {
        while (text < stop && is_space(*text)) text++;
        const uint8_t *word = text;
        while (text < stop && !is_space(*text)) text++;
        int64_t length = text - word;
        if (!length) word = END, length = 4;
        has_ended = is_end(word, length);
        uint32_t hash = hash_of(word, length);
        int32_t id = find_word(model, word, length, hash);
        if (is_label(model, word, length, id)) continue;
        if (id >= 0) rows[count++] = id;
        if (has_previous) rows[count++] = bucket_row(model, extended(extended(0, previous), hash) % model->buckets);
        previous = hash, has_previous = 1;
    }
    return count;
}
