"""Passes over the whole corpus: copies, the held-out share and the shuffle. Memory stays bounded."""
