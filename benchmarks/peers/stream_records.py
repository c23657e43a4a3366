"""One shuffled epoch through Mosaic's or litdata's StreamingDataset, by the folder's name, without workers.

stream_records.py FOLDER COLUMN ROW_LENGTH
"""

import importlib.util
import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any


def opener(folder: Path, column: str, row_length: int) -> Callable[[], Any]:
    if folder.name == "litdata":
        import litdata  # type: ignore[import-not-found, unused-ignore]

        loader = litdata.TokensLoader(row_length) if column == "tokens" else None
        return lambda: litdata.StreamingDataset(str(folder), item_loader=loader, shuffle=True)
    # The package's top-level module imports torchvision, so it is not run.
    spec = importlib.util.find_spec("streaming")
    assert spec
    sys.modules["streaming"] = importlib.util.module_from_spec(spec)
    from streaming.base import StreamingDataset  # type: ignore[import-not-found, unused-ignore]

    return lambda: StreamingDataset(local=str(folder), shuffle=True, batch_size=1, predownload=1024)


def main(folder: Path, column: str, row_length: int) -> None:
    open_data, count, total = opener(folder, column, row_length), 0, 0
    bare = folder.name == "litdata" and column == "tokens"
    start = time.perf_counter()
    for record in open_data():
        count, total = count + 1, total + int((record if bare else record[column])[-1])
    print(json.dumps({"seconds": time.perf_counter() - start, "count": count, "total": total}))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], int(sys.argv[3]))
