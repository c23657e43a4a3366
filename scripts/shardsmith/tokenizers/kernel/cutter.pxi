# Cuts text into words: stretches that no piece can reach out of, so that each can be encoded alone.
#
# Two characters that stand side by side in no piece are never in one token. That rule is read off the
# vocabulary, so it holds whatever flags the model was trained with, and in scripts without spaces too.

cdef enum:
    JOINED = 0
    CUT = 1
    ASK = 2  # between wide characters one byte of each says too little
    FILTER_BITS = 20


cdef inline uint32_t wide_pair(const uint8_t* seam) noexcept:
    """A hash of the two bytes before a seam and the three after it."""
    return scramble(load64(seam - 2) << 24) >> (64 - FILTER_BITS)


@cython.final
cdef class Cutter:
    cdef uint8_t seams[1 << 16]  # by the bytes on either side
    cdef uint8_t wide[1 << (FILTER_BITS - 3)]  # a bit per hash; a collision only costs a cut

    def __cinit__(self, pieces):
        cdef bytes padded
        cdef const uint8_t* text
        cdef size_t position
        cdef uint32_t pair
        for pair in range(1 << 16):
            self.seams[pair] = JOINED if (pair >> 8) & 0xC0 == 0x80 else CUT
        padded = b"\0\0" + b"\0".join(pieces) + bytes(8)  # no piece holds a NUL
        text = padded
        for position in range(3, <size_t>len(padded) - 8):
            if text[position - 1] == 0 or text[position] == 0:
                continue
            if text[position - 1] >= 0x80 and text[position] >= 0xE0:
                self.seams[load16(text + position - 1)] = ASK
                pair = wide_pair(text + position)
                self.wide[pair >> 3] |= 1 << (pair & 7)
            else:
                self.seams[load16(text + position - 1)] = JOINED

    cdef size_t cut(self, const uint8_t* text, size_t size, uint32_t* ends) noexcept:
        """Write where each word but the last ends, and return their number. Reads 8 bytes past `size`."""
        cdef size_t position, count = 0, seam
        cdef uint32_t pair
        for position in range(1, size):
            seam = self.seams[load16(text + position - 1)]
            if seam == ASK:
                seam = JOINED
                if position >= 2:
                    pair = wide_pair(text + position)
                    seam = ~(self.wide[pair >> 3] >> (pair & 7)) & 1
            ends[count] = <uint32_t>position
            count += seam
        return count
