"""What concerns the whole corpus at once: copies, the held-out share and the shuffle. Memory stays bounded."""
