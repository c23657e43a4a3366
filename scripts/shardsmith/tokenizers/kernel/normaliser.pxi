# SentencePiece's normalisation. Its mark for a space, U+2581, is written as the one byte 0x20.

cdef extern from "stretches.h" nogil:
    enum:
        WINDOW, MOST_EXCEPTIONS

    ctypedef struct PlainBytes:
        uint8_t* exceptions
        bint squeeze

    bint has_avx2()
    size_t copy_plain_portable(const PlainBytes*, const uint8_t* text, size_t size, bint after_space, uint8_t* out)
    size_t copy_plain_avx2(const PlainBytes*, const uint8_t* text, size_t size, bint after_space, uint8_t* out)

cdef enum:
    SPACE = 0x20
    BYTES_BETWEEN_COPIES = 4  # taken one by one, where a copy has stopped


cdef inline uint32_t children_offset(uint32_t unit) noexcept:
    return (unit >> 10) << (8 if unit & 0x200 else 0)


@cython.final
cdef class Normaliser:
    cdef Trie verbatim  # user-defined symbols, which no rule touches
    cdef const uint32_t[::1] rules  # the model's table: a double-array trie in the layout of darts-clone
    cdef bytes replacements  # NUL-terminated; a rule's value is an offset into them
    cdef const uint8_t* replacement_data
    cdef size_t replacement_size, rule_units
    cdef bint squeeze  # whether runs of spaces become one
    cdef bint after_space
    cdef uint8_t plain[256]  # what an ASCII byte becomes if another follows it; 0 where that takes a search
    cdef PlainBytes copied
    cdef bint copies, uses_avx2  # it copies unless the model changes much of ASCII

    def __cinit__(self, model, bint uses_avx2=False):
        self.verbatim = Trie(model.verbatim)
        self.rules, self.replacements = model.rules, model.replacements
        self.rule_units = self.rules.shape[0]
        self.replacement_data, self.replacement_size = self.replacements, len(self.replacements)
        self.squeeze = model.squeeze_spaces
        for byte in range(1, 128):
            self.plain[byte] = self.plain_form(byte)
        exceptions = [byte for byte in range(SPACE, 0x7F) if self.plain[byte] != byte]
        self.copies, self.uses_avx2, self.copied.squeeze = len(exceptions) <= MOST_EXCEPTIONS, uses_avx2, self.squeeze
        for index, byte in enumerate(exceptions[:MOST_EXCEPTIONS]):
            self.copied.exceptions[<size_t>index] = byte

    cdef inline bint follow(self, size_t* node, uint8_t byte, bint* has_value) noexcept:
        cdef size_t child = node[0] ^ byte
        if child >= self.rule_units or self.rules[child] & 0x800000FFU != byte:
            return False
        node[0] = child ^ children_offset(self.rules[child])
        has_value[0] = self.rules[child] & 0x100 and node[0] < self.rule_units
        return True

    cdef uint8_t plain_form(self, uint8_t byte) noexcept:
        cdef size_t node, child, length
        cdef bint has_value
        cdef const uint8_t* form
        cdef uint8_t following
        if self.verbatim.starts[byte]:
            return 0
        if self.rule_units:
            node = children_offset(self.rules[0])
            if self.follow(&node, byte, &has_value):
                for following in range(128):
                    child = node
                    if self.follow(&child, following, &has_value):
                        return 0
        self.match(&byte, 1, &form, &length)
        return form[0] if length == 1 else 0

    cdef inline size_t match(self, const uint8_t* text, size_t size, const uint8_t** form, size_t* length) noexcept:
        """Find the normal form of the start of `text`. Returns the bytes that it stands for."""
        cdef size_t taken = 0, position = 0, value = 0, node
        cdef bint has_value
        cdef int32_t id
        form[0] = text
        if self.verbatim.starts[text[0]]:
            length[0] = self.verbatim.longest(text, size, &id)
            if length[0]:
                return length[0]
        if self.rule_units:
            node = children_offset(self.rules[0])
            while position < size and self.follow(&node, text[position], &has_value):
                position += 1
                if has_value:
                    taken, value = position, self.rules[node] & 0x7FFFFFFF
        if taken and value < self.replacement_size:
            form[0] = self.replacement_data + value
            length[0] = strlen(<const char*>form[0])
            return taken
        length[0] = char_size(text, size)
        return length[0]

    cdef size_t begin(self, const uint8_t* text, size_t size) noexcept:
        """Start a document. Returns the bytes of leading space to skip."""
        cdef size_t position = 0, taken, length
        cdef const uint8_t* form
        self.after_space = self.squeeze
        while self.squeeze and position < size:
            taken = self.match(text + position, size - position, &form, &length)
            if length != 1 or form[0] != SPACE:
                break
            position += taken
        return position

    cdef inline size_t copy(self, const uint8_t* text, size_t size, bint after_space, uint8_t* out) noexcept:
        if self.uses_avx2:
            return copy_plain_avx2(&self.copied, text, size, after_space, out)
        return copy_plain_portable(&self.copied, text, size, after_space, out)

    cdef Py_ssize_t run(self, const uint8_t* text, size_t size, size_t amount, Buffer out) except -1:
        """Append the normal form of about `amount` of the `size` bytes left. Returns the bytes taken."""
        cdef size_t position = 0, used = out.used, length, index, bytewise_stop
        cdef size_t stop = min(amount, size), plain_stop = min(amount, size - 1)
        cdef uint8_t* normal = out.reserve(used + stop)
        cdef const uint8_t* plain = self.plain
        cdef const uint8_t* form
        cdef uint8_t byte
        cdef size_t is_space, squeeze = self.squeeze, after_space = self.after_space
        while position < stop:
            bytewise_stop = plain_stop
            if self.copies and position + WINDOW <= stop and load64(text + position) & 0x8080808080808080ULL == 0:
                length = self.copy(text + position, stop - position, after_space, normal + used)
                if length:
                    position += length
                    used += length
                    after_space = (text[position - 1] == SPACE) & squeeze
                bytewise_stop = min(plain_stop, position + BYTES_BETWEEN_COPIES)
            while position < bytewise_stop:
                byte = plain[text[position]]
                if byte == 0 or text[position + 1] >= 0x80:
                    break
                is_space = (byte == SPACE) & squeeze
                normal[used] = byte
                used += 1 - (is_space & after_space)
                after_space = is_space
                position += 1
            if position == bytewise_stop < plain_stop:
                continue
            if position == size:
                break
            position += self.match(text + position, size - position, &form, &length)
            normal = out.reserve(used + length + stop)
            index = 0
            while after_space and index < length and form[index] == SPACE:
                index += 1
            if index < length:
                after_space = (form[length - 1] == SPACE) & squeeze
            while index < length:
                if form[index] == 0xE2 and index + 2 < length and form[index + 1] == 0x96 and form[index + 2] == 0x81:
                    normal[used] = SPACE
                    index += 3
                else:
                    normal[used] = form[index]
                    index += 1
                used += 1
        out.used, self.after_space = used, after_space
        return position
