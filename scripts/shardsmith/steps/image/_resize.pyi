def bicubic(pixels: bytes, size: tuple[int, int], new_size: tuple[int, int], extent: tuple[float, float]) -> bytes:
    """Shrink pixels of four bytes each. `extent` is the size that the picture fills, which may end within a pixel."""
