# Measures how many of a document's lines and paragraphs are repeated.

cdef Repeats repeats_of(Document document, Pieces pieces) except *:
    """In most documents, the ends of the pieces show that all differ."""
    cdef Repeats *found = &document.repeats[<int>pieces]
    if not found.is_known:
        found[0] = find_repeats(document, pieces, False)
        if found.repeated:
            found[0] = find_repeats(document, pieces, True)
    return found[0]


cdef Repeats find_repeats(Document document, Pieces pieces, bint is_exact) except *:
    cdef Span rest = stripped(document.text) if pieces == PARAGRAPHS else document.text
    cdef Seen seen = empty_set(document.table, document.line_feeds + 1)
    cdef Repeats found = Repeats(True, 0, 0, 0)
    cdef Span piece
    while True:
        piece = Span(rest.start, find(rest, c'\n'))
        while pieces == PARAGRAPHS and piece.stop < rest.stop and not starts_with(Span(piece.stop, rest.stop), b"\n\n"):
            piece.stop = find(Span(piece.stop + 1, rest.stop), c'\n')
        if pieces != FILLED_LINES or size_of(stripped(piece)):
            if first_with(&seen, hash_of(piece) if is_exact else hash_of_ends(piece), found.pieces) != found.pieces:
                found.repeated += 1
                found.characters += count_characters(piece)
            found.pieces += 1
        if piece.stop == rest.stop:
            return found
        rest.start = piece.stop
        while rest.start < rest.stop and rest.start[0] == c'\n':
            rest.start += 1
