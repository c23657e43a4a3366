# Cuts text into words: stretches that no piece can reach out of, so that each can be encoded alone.
#
# Two characters that stand side by side in no piece are never in one token. That rule is read off the
# vocabulary, so it holds whatever flags the model was trained with, and in scripts without spaces too.

cdef extern from "stretches.h" nogil:
    enum:
        JOINED, CUT, ASK

    ctypedef struct Seams:
        uint8_t* by_bytes
        uint8_t* wide

    uint32_t wide_pair(const uint8_t* seam)
    void summarise_seams(Seams*)
    size_t cut_words_portable(const Seams*, const uint8_t* text, size_t size, uint32_t* ends)
    size_t cut_words_avx2(const Seams*, const uint8_t* text, size_t size, uint32_t* ends)


@cython.final
cdef class Cutter:
    cdef Seams seams
    cdef bint uses_avx2

    def __cinit__(self, pieces, bint uses_avx2=False):
        cdef bytes padded
        cdef const uint8_t* text
        cdef size_t position
        cdef uint32_t pair
        for pair in range(1 << 16):
            self.seams.by_bytes[pair] = JOINED if (pair >> 8) & 0xC0 == 0x80 else CUT
        padded = b"\0\0" + b"\0".join(pieces) + bytes(8)  # no piece holds a NUL
        text = padded
        for position in range(3, <size_t>len(padded) - 8):
            if text[position - 1] == 0 or text[position] == 0:
                continue
            if text[position - 1] >= 0x80 and text[position] >= 0xE0:
                self.seams.by_bytes[load16(text + position - 1)] = ASK
                pair = wide_pair(text + position)
                self.seams.wide[pair >> 3] |= 1 << (pair & 7)
            else:
                self.seams.by_bytes[load16(text + position - 1)] = JOINED
        summarise_seams(&self.seams)
        self.uses_avx2 = uses_avx2

    cdef size_t cut(self, const uint8_t* text, size_t size, uint32_t* ends) noexcept:
        """Write where each word but the last ends, and return their number. Both arrays need a WINDOW to spare."""
        if self.uses_avx2:
            return cut_words_avx2(&self.seams, text, size, ends)
        return cut_words_portable(&self.seams, text, size, ends)
