# What the compiled modules of this folder share. Verdicts depend on these numbers, so a change needs new step versions.

cdef extern from *:
    """
    #define WORD_BASE 0xD6E8FEB86659FD93ULL
    """
    const uint64_t WORD_BASE


cdef inline uint64_t mixed(uint64_t value) noexcept:
    """The finaliser of SplitMix64."""
    value = (value ^ value >> 30) * 0xBF58476D1CE4E5B9ULL
    value = (value ^ value >> 27) * 0x94D049BB133111EBULL
    return value ^ value >> 31


cdef inline uint64_t polynomial(const uint64_t *words, Py_ssize_t count) noexcept:
    """The hash of a row of words before it is mixed. It can be rolled along a text."""
    cdef uint64_t value = 0
    cdef Py_ssize_t at
    for at in range(count):
        value = value * WORD_BASE + words[at]
    return value


cdef inline uint64_t power(Py_ssize_t exponent) noexcept:
    cdef uint64_t value = 1
    for _ in range(exponent):
        value *= WORD_BASE
    return value


cdef int check_offsets(const int64_t[::1] offsets, Py_ssize_t size) except -1:
    cdef Py_ssize_t row
    if not offsets.shape[0] or offsets[0] < 0 or offsets[offsets.shape[0] - 1] > size:
        raise ValueError("the offsets lie beyond the values")
    for row in range(offsets.shape[0] - 1):
        if offsets[row] > offsets[row + 1]:
            raise ValueError("the offsets are not in order")
    return 0
