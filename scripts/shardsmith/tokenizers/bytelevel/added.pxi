# Finds added tokens in a text: the leftmost, and of those the longest.

cdef enum:
    STAYS_TEXT = 1
    STRIPS_BEFORE = 2
    STRIPS_AFTER = 4


cdef struct Match:
    const uint8_t* start  # the end of the text if there is no token
    const uint8_t* end
    uint32_t id


@cython.final
cdef class AddedTokens:
    cdef PairMap trie  # from a node and a byte to a slot, whose index plus one is the next node
    cdef Splitter splitter  # knows what white space is
    cdef uint8_t opens[1 << 16]  # by two bytes of text: whether a token may start there
    cdef int first_byte  # that all tokens start with, or -1

    def __cinit__(self, list tokens, Splitter splitter):
        cdef Slot* slot
        cdef uint32_t node
        cdef uint8_t byte
        cdef bytes content
        cdef int second
        self.trie, self.splitter = PairMap(sum([len(token.content) for token in tokens])), splitter
        if not all([token.content for token in tokens]):
            raise ValueError("an added token is empty")
        first_bytes = {token.content[0] for token in tokens}
        self.first_byte = first_bytes.pop() if len(first_bytes) == 1 else -1
        for token in tokens:
            content, node, slot = token.content, 0, NULL
            for byte in content:
                slot = self.trie.add(node, byte)
                node = <uint32_t>(slot - self.trie.slots) + 1
            slot.id = token.id
            slot.rank = (
                STAYS_TEXT * token.stays_text | STRIPS_BEFORE * token.strips_before | STRIPS_AFTER * token.strips_after
            )
            for second in content[1:2] or range(256):
                self.opens[content[0] | second << 8] = True

    cdef Match find(self, const uint8_t* text, const uint8_t* end) noexcept:
        cdef const uint8_t* at = text
        cdef const uint8_t* after
        cdef Slot* token
        while at < end:
            if self.first_byte >= 0:
                at = <const uint8_t*>memchr(at, self.first_byte, end - at)
                if at == NULL:
                    break
            else:
                while at + 1 < end and not self.opens[load16(at)]:
                    at += 1
            token = self.longest(at, end, &after)
            if token == NULL:
                at += 1
            elif token.rank & STAYS_TEXT:
                at = after
            else:
                if token.rank & STRIPS_BEFORE:
                    at = self.before_spaces(text, at)
                if token.rank & STRIPS_AFTER:
                    after = split_run(self.splitter.rules.classes, after, end, 1 << SPLIT_SPACE)
                return Match(at, after, token.id)
        return Match(end, end, 0)

    cdef inline Slot* longest(self, const uint8_t* at, const uint8_t* end, const uint8_t** after) noexcept:
        cdef Slot* token = NULL
        cdef Slot* slot
        cdef uint32_t node = 0
        while at < end:
            slot = self.trie.find(node, at[0])
            if slot.key == 0:
                break
            node = <uint32_t>(slot - self.trie.slots) + 1
            at += 1
            if slot.id >= 0:
                token, after[0] = slot, at
        return token

    cdef const uint8_t* before_spaces(self, const uint8_t* text, const uint8_t* at) noexcept:
        cdef const uint8_t* lead
        while at > text:
            lead = at - 1
            while lead > text and lead[0] & 0xC0 == 0x80:
                lead -= 1
            if split_char(self.splitter.rules.classes, lead, at).kind != SPLIT_SPACE:
                break
            at = lead
        return at
