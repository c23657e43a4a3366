def open_tags(page: bytes, first: int) -> tuple[int, list[int]]:
    """Return the most tags that are open at once, and the places at which they are `first`, twice that, and so on."""
