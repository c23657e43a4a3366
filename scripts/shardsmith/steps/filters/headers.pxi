# What the C headers offer. They explain each name.

cdef extern from "plain_words.h":
    ctypedef unsigned long long uint128_t "__uint128_t"
    enum: PADDING, ALONE, BEFORE_MARK

    bint uses_avx2
    bint has_avx2()
    uint64_t load64(const uint8_t *at)
    uint64_t head_of(const uint8_t *at, size_t size)
    size_t count_bytes(const uint8_t *at, const uint8_t *stop, uint8_t fold, uint8_t byte)
    size_t count_triples(const uint8_t *at, const uint8_t *stop, const char *triple)
    const uint8_t *find_control(const uint8_t *at, const uint8_t *stop)
    bint may_offend_c4(const uint8_t *at, const uint8_t *stop)

    ctypedef struct Words:
        uint8_t *joined
        uint32_t *bytes_before
        uint32_t *characters_before
        uint16_t *kinds
        size_t count

    uint16_t PLAIN_KINDS[256]
    void set_not_plain(const uint8_t *letters, size_t size, uint64_t where)
    const uint8_t *add_plain_words(Words *words, const uint8_t *at, const uint8_t *stop)
    size_t size_to_space(const uint8_t *at, const uint8_t *stop)
