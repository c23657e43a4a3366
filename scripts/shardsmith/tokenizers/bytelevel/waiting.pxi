# Words that missed the cache wait here to be merged side by side.
#
# Each merge needs the ranks of two new pairs, and fetching them from memory takes most of its time. Words that take
# turns have them fetched together. Their ids are then put into the output at the places that they had left out.

cdef enum:
    MOST_WAITING = 32
    WAITING_BYTES = MOST_WAITING * FEW_SYMBOLS * 4  # the most that their ids take


cdef struct WaitingWord:
    size_t place  # in the output, in bytes
    size_t count  # of its ids, once it is merged
    Py_ssize_t document
    Probe probe
    uint8_t text[FEW_SYMBOLS]
    Few symbols


cdef void merge_together(Merges merges, WaitingWord* words, size_t count) noexcept:
    cdef Few* active[MOST_WAITING]
    cdef size_t index, left
    for index in range(count):
        active[index] = &words[index].symbols
    while count:
        left = 0
        for index in range(count):
            active[left] = active[index]
            left += merges.join_best(active[index])
        count = left
        for index in range(count):
            merges.rank_neighbours(active[index])
