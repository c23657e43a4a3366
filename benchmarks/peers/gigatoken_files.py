"""gigatoken's `encode_files` on JSON Lines, then NumPy's `tofile` for the ids and for where each document starts.

gigatoken_files.py JSONL OUT TOKENIZER_JSON
"""

import sys
from pathlib import Path

import numpy as np
from gigatoken import JsonlFileSource, Tokenizer

if __name__ == "__main__":
    corpus, out, model = map(Path, sys.argv[1:])
    tokenizer = Tokenizer.from_json(model.read_bytes())
    rows = tokenizer.encode_files(JsonlFileSource([corpus])).layout
    np.asarray(rows.content.data, np.uint32).tofile(out / "ids.bin")
    np.asarray(rows.offsets.data, np.int64).tofile(out / "offsets.bin")
