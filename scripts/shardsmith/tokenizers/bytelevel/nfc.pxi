# Unicode's quick check for NFC. nfc.py is asked about each character once, when it is first met.

from shardsmith.tokenizers.bytelevel.nfc import DOUBTFUL, combining_class


@cython.final
cdef class NfcCheck:
    cdef uint16_t* known  # per code point: its combining class plus one, or 0

    def __cinit__(self):
        self.known = <uint16_t*>calloc(0x110000, sizeof(uint16_t))
        if self.known == NULL:
            raise MemoryError

    def __dealloc__(self):
        free(self.known)

    cdef bint is_stable(self, const uint8_t* at, const uint8_t* end) except -1:
        cdef uint32_t point, current, previous = 0, doubtful = DOUBTFUL
        cdef size_t size, index
        while at < end:
            if at[0] < 0xC0:
                at += 8 if end - at >= 8 and load64(at) & 0x8080808080808080ULL == 0 else 1
                previous = 0
                continue
            size = 2 + (at[0] >= 0xE0) + (at[0] >= 0xF0)
            if <size_t>(end - at) < size:
                return False
            point = at[0] & 0x7F >> size
            for index in range(1, size):
                point = point << 6 | at[index] & 0x3F
            if point >= 0x110000:
                return False
            if self.known[point] == 0:
                self.known[point] = combining_class(point) + 1
            current = self.known[point] - 1
            if current == doubtful or 0 < current < previous:
                return False
            previous = current
            at += size
        return True
