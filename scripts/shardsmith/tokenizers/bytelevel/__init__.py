"""Byte-level BPE: the pre-tokeniser, and the compiled encoder."""
