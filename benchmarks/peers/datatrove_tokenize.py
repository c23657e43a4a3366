"""datatrove's tokenizing pipeline, without shuffling: a task per file, two at a time, a core each.

datatrove_tokenize.py FOLDER TOKENIZER.json OUT
"""

import os
import sys
from pathlib import Path

from datatrove.executor import LocalPipelineExecutor  # type: ignore[import-not-found, unused-ignore]
from datatrove.pipeline.readers import JsonlReader  # type: ignore[import-not-found, unused-ignore]
from datatrove.pipeline.tokens import DocumentTokenizer  # type: ignore[import-not-found, unused-ignore]

BATCH = 1000  # documents; the default of 10,000 holds gigabytes of encodings


def main(folder: str, tokenizer: str, out: str) -> None:
    os.environ["TOKENIZERS_PARALLELISM"] = "false"
    steps = [
        JsonlReader(folder),
        DocumentTokenizer(
            f"{out}/tokens", tokenizer, eos_token="<|endoftext|>", shuffle_documents=False, batch_size=BATCH
        ),
    ]
    tasks = len(list(Path(folder).iterdir()))
    LocalPipelineExecutor(steps, tasks=tasks, workers=2, logging_dir=f"{out}/logs", start_method="fork").run()


if __name__ == "__main__":
    main(*sys.argv[1:])
