/* The little that Cython cannot say. Nothing here depends on the processor's model. */
#pragma once
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define INLINE static inline __attribute__((always_inline))

static inline void prefetch(const void *address) { __builtin_prefetch(address); }

static inline uint64_t load64(const uint8_t *bytes) {
    uint64_t value;
    memcpy(&value, bytes, sizeof value);
    return value;
}

static inline uint16_t load16(const uint8_t *bytes) {
    uint16_t value;
    memcpy(&value, bytes, sizeof value);
    return value;
}

#ifdef __SANITIZE_ADDRESS__
/* The sanitizer sees no stray access within spare room, or beside mapped memory. */
static inline size_t spare_room(size_t size) { return size == 0; }
static inline void *map_table(size_t size) { return calloc(size, 1); }
static inline void unmap_table(void *table, size_t size) { free(table); }
#else
static inline size_t spare_room(size_t size) { return (size < 16 << 20 ? size / 2 : size / 8) + 64; }

/* Zeroed memory for a hash table. Huge pages spare a TLB miss on nearly every look-up. */
static inline void *map_table(size_t size) {
    void *table = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
    if (table == MAP_FAILED) return NULL;
#ifdef MADV_HUGEPAGE
    madvise(table, size, MADV_HUGEPAGE);
#endif
    return table;
}

static inline void unmap_table(void *table, size_t size) {
    if (table) munmap(table, size);
}
#endif
