# BPE on a long word, a window at a time, so that memory and the heap stay small.
#
# A sequence of tokens is BPE's result exactly if each two neighbours are BPE's result for their own text. Within a
# window that holds. The next window starts at a token near the end of this one. If it starts with that very token,
# the two neighbours at the seam stood side by side in this window, so it holds there too.

cdef enum:
    FIRST_WINDOW = 1 << 12  # bytes


cdef struct Kept:  # the tokens of a window that start before a given position
    size_t size, count  # of their text, and of their ids
    uint32_t first, following  # the first of their symbols, and the one after them


cdef class Merger:
    cdef size_t least_overlap  # of two windows

    cdef int merge_window(self, const uint8_t* text, size_t size, size_t before, uint32_t* ids, Kept* kept) except -1:
        raise NotImplementedError

    cdef Py_ssize_t merge_long(self, const uint8_t* word, size_t size, uint32_t* ids) except -1:
        """Where two windows disagree, it starts again with larger ones. The last resort is the word as a whole."""
        cdef size_t window = max(<size_t>FIRST_WINDOW, 32 * self.least_overlap), start = 0, count = 0, length
        cdef uint32_t expected = 0
        cdef Kept kept
        cdef bint is_last
        while start < size:
            length = min(window, size - start)
            is_last = start + length == size
            self.merge_window(word + start, length, length if is_last else length - window // 16, ids + count, &kept)
            if (start and kept.first != expected) or (not is_last and kept.size > length - window // 32):
                window, start, count = 16 * window, 0, 0
            else:
                start, count, expected = start + kept.size, count + kept.count, kept.following
        return count
