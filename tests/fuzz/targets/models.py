"""What holds for a model of any kind: it is refused, or it works and the compiled encoder gives the library's ids."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from random import Random

import cases
from word_cases import portable_word_cache

from shardsmith import tokenizers
from shardsmith.core.errors import ShardsmithError
from shardsmith.tokenizers.base import Tokenizer, Unsupported
from shardsmith.tokenizers.bytelevel.kernel import Kernel as ByteLevelKernel
from shardsmith.tokenizers.kernel import Kernel as SentencePieceKernel


def check(chance: Random, path: Path, words: Sequence[str]) -> str:
    tokenizer = tokenizers.load(path, parse_special_tokens=chance.random() < 0.5)
    texts = [cases.text(chance, words) for _ in range(6)]
    assert all(id is None or 0 <= id < tokenizer.vocab_size for id in tokenizer.own_ids().values())
    tokenizer.token_id(chance.choice(words))
    ids = tokenizer.encode(cases.exact([text.encode() for text in texts])).values
    assert (ids < tokenizer.vocab_size).all()
    tokenizer.decode(ids[:500])
    for id in range(min(tokenizer.vocab_size, 600)):
        tokenizer.token_name(id)
    try:
        kernel = tokenizer.kernel(chance.choice([1, 4, 10]))
    except Unsupported:
        return "left to the library"
    cases.compare(kernel, tokenizer, texts)
    if isinstance(kernel, SentencePieceKernel | ByteLevelKernel):
        check_saved(chance, kernel, tokenizer, texts, path.with_name("tables"))
    else:
        cases.compare(portable_word_cache(tokenizer, chance.choice([1, 4, 10])), tokenizer, texts)
    for text in texts:  # never given in a run, but memory has to be safe all the same
        with suppress(UnicodeDecodeError, ShardsmithError):
            kernel.encode(cases.exact([cases.damaged(chance, text.encode())]))
    return "agreed"


def check_saved(
    chance: Random, kernel: SentencePieceKernel | ByteLevelKernel, tokenizer: Tokenizer, texts: list[str], path: Path
) -> None:
    """The saved model gives the same ids, this time by the portable path."""
    kernel.save(path)
    bits = chance.choice([1, 4, 10])
    if isinstance(kernel, SentencePieceKernel):
        cases.compare(kernel.load(path, bits, portable=True), tokenizer, texts)
    else:
        loaded = kernel.load(path, lambda text: tokenizer.encode(cases.exact([text.encode()]))[0], bits, portable=True)
        cases.compare(loaded, tokenizer, texts)
