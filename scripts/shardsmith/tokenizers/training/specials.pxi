# Finds special tokens in text: the leftmost, and of those that start there the longest.

from libc.string cimport memchr


cdef struct Match:
    size_t start
    size_t size  # 0 if there is none


@cython.final
cdef class Specials:
    cdef bytes joined
    cdef const uint8_t* spellings
    cdef Buffer bounds  # of each token in `spellings`
    cdef size_t first[257]  # by byte, the first of the tokens that start with it
    cdef size_t longest
    cdef int only_lead  # the byte that all start with, or -1

    def __cinit__(self, tokens):
        cdef size_t* bounds
        cdef size_t index, byte
        tokens = sorted(tokens, key=lambda token: (token[0], -len(token)))
        self.joined, self.bounds = b"".join(tokens), Buffer()
        self.spellings = self.joined
        bounds = <size_t*>self.bounds.reserve((len(tokens) + 1) * sizeof(size_t))
        bounds[0] = 0
        for index, token in enumerate(tokens):
            bounds[index + 1] = bounds[index] + len(token)
            self.longest = max(self.longest, <size_t>len(token))
            for byte in range(<size_t>token[0] + 1, 257):
                self.first[byte] += 1
        leads = {token[0] for token in tokens}
        self.only_lead = leads.pop() if len(leads) == 1 else -1

    cdef Match find(self, const uint8_t* text, size_t position, size_t stop, size_t size) noexcept:
        """The first that starts from `position` and before `stop`, and ends by `size`."""
        cdef const size_t* bounds = <size_t*>self.bounds.data
        cdef const uint8_t* lead
        cdef size_t token, length
        while self.longest and position < stop:
            if self.only_lead >= 0:
                lead = <const uint8_t*>memchr(text + position, self.only_lead, stop - position)
                if lead == NULL:
                    break
                position = lead - text
            for token in range(self.first[text[position]], self.first[<size_t>text[position] + 1]):
                length = bounds[token + 1] - bounds[token]
                if length <= size - position and memcmp(text + position, self.spellings + bounds[token], length) == 0:
                    return Match(position, length)
            position += 1
        return Match(stop, 0)
