"""The steps of datatrove's FineWeb example on two workers, from WARC to tokens. Dropped documents are not written.

    datatrove_fineweb.py FOLDER_OF_WARC LID.ftz TOKENIZER.json OUT

The last line printed has the seconds, without imports and without loading the block lists, the model and spaCy.
"""

import json
import os
import sys
import time
from functools import cache
from pathlib import Path
from typing import Any

from datatrove.data import Document
from datatrove.executor import LocalPipelineExecutor
from datatrove.pipeline import filters
from datatrove.pipeline.dedup import minhash
from datatrove.pipeline.extractors import Trafilatura
from datatrove.pipeline.formatters import PIIFormatter
from datatrove.pipeline.readers import JsonlReader, WarcReader
from datatrove.pipeline.tokens import DocumentTokenizer
from datatrove.pipeline.writers import JsonlWriter
from datatrove.utils.text import split_into_words


@cache
def loaded_filters() -> dict[str, Any]:
    """The workers inherit these, where the executor would copy a step for each task. Neither downloads anything."""
    from fasttext.FastText import _FastText  # type: ignore[import-not-found, import-untyped, unused-ignore]
    from tldextract import TLDExtract  # type: ignore[import-not-found, unused-ignore]

    urls, language = filters.URLFilter(), filters.LanguageFilter(["en"])
    urls.tldextractor = TLDExtract(suffix_list_urls=(), cache_dir=None)
    urls.download_data()  # This unpacks the lists that the package holds.
    language.model._model = _FastText(sys.argv[2])
    return {"urls": urls, "language": language}


def is_allowed(document: Document) -> bool:
    return loaded_filters()["urls"].filter(document) is True


def is_english(document: Document) -> bool:
    return bool(loaded_filters()["language"].filter(document))


def main(folder: str, tokenizer: str, out: str) -> None:
    import trafilatura  # noqa: F401

    os.environ["TOKENIZERS_PARALLELISM"] = "false"
    loaded_filters()
    split_into_words("This loads spaCy.")
    config, filtered = minhash.MinhashConfig(), f"{out}/filtered"
    cleaning = [
        WarcReader(folder),
        filters.LambdaFilter(is_allowed),
        Trafilatura(favour_precision=True),
        filters.LambdaFilter(is_english),
        filters.GopherRepetitionFilter(),
        filters.GopherQualityFilter(),
        filters.C4QualityFilter(filter_no_terminal_punct=False),
        filters.FineWebQualityFilter(),
        JsonlWriter(filtered),
    ]
    tokenizing = [
        JsonlReader(filtered),
        minhash.MinhashDedupFilter(f"{out}/ids"),
        PIIFormatter(),
        DocumentTokenizer(f"{out}/tokens", tokenizer, eos_token="<|endoftext|>", shuffle_documents=False),
    ]
    stages = [
        (2, cleaning),
        (2, [JsonlReader(filtered), minhash.MinhashDedupSignature(f"{out}/signatures", config)]),
        (config.num_buckets, [minhash.MinhashDedupBuckets(f"{out}/signatures", f"{out}/buckets", config=config)]),
        (1, [minhash.MinhashDedupCluster(f"{out}/buckets", f"{out}/ids", config)]),
        (2, tokenizing),
    ]
    start = time.perf_counter()
    for number, (tasks, steps) in enumerate(stages):
        LocalPipelineExecutor(steps, tasks, 2, f"{out}/logs/{number}", start_method="fork").run()
    seconds = time.perf_counter() - start
    documents = sum(index.stat().st_size // 8 for index in Path(out, "tokens").glob("*.index"))
    print(json.dumps({"seconds": seconds, "documents": documents}))


if __name__ == "__main__":
    main(sys.argv[1], *sys.argv[3:])
