"""SentencePiece models of many makes, and the text to train and test them on."""

import random
import sysconfig
from functools import cache
from io import BytesIO
from pathlib import Path
from typing import Any

from huggingface_hub import hf_hub_download
from sentencepiece import SentencePieceTrainer

SYMBOLS = ["<|n|>", "<|endoftext|>", "<|", "ﬁx", "の中"]  # one starts others, and one would be normalised
SPACED_SYMBOLS = ["a b", "▁of▁the", "if▁", " <s p> ", "▁▁▁", "\n", "\t\t"]
LLAMA = {
    "byte_fallback": True,
    "normalization_rule_name": "identity",
    "remove_extra_whitespaces": False,
    "allow_whitespace_only_pieces": True,
    "split_digits": True,
}
ODDITIES: dict[str, dict[str, Any]] = {
    "across-words": {"split_by_whitespace": False},
    "suffix": {"treat_whitespace_as_suffix": True},
    "suffix-kept-spaces": {"treat_whitespace_as_suffix": True, **LLAMA},
    "identity": {"normalization_rule_name": "identity"},  # U+2581 reaches the rule for trailing spaces
    "no-prefix": {"add_dummy_prefix": False, "normalization_rule_name": "nmt_nfkc_cf"},
    "spaced-symbols": {"user_defined_symbols": SYMBOLS + SPACED_SYMBOLS},
}
DOWNLOADED = {
    "t5": ("google-t5/t5-small", "spiece.model"),
    "xlmr": ("FacebookAI/xlm-roberta-base", "sentencepiece.bpe.model"),
}
TRAINED: dict[str, dict[str, Any]] = {
    "bpe": {"model_type": "bpe", "vocab_size": 2000, "user_defined_symbols": SYMBOLS},
    "llama": {"model_type": "bpe", "vocab_size": 2000, **LLAMA},
    "unigram-bytes": {"model_type": "unigram", **LLAMA},
    **{
        f"{kind}-{odd}": {"model_type": kind, **flags} for kind in ("bpe", "unigram") for odd, flags in ODDITIES.items()
    },
}
USUAL = ["t5", "xlmr", "bpe", "llama"]
ALL = [*DOWNLOADED, *TRAINED]

# An alphabet, and what stands between its words.
SCRIPTS = [
    ("абвгдеёжзийклмнопрстуя", " "),
    ("のにはをがとで中日本語文字列設定ファイル。、", ""),
    ("的一是不了人我在有他这中大来上，", ""),
    ("가나다라마바사한국어", " "),
    ("aäoöuüßeéèçn", " "),
    ("กขคงจนมยรัาเ่้", ""),
    ("😀🙂👍𠀀𠮷", ""),
]


@cache
def lines() -> list[str]:
    """Code and prose from Python's own library, and made-up words in other scripts."""
    library = Path(sysconfig.get_path("stdlib"))
    sources = (library / name for name in ("argparse.py", "difflib.py", "statistics.py"))
    found = [line for source in sources for line in source.read_text("utf-8").splitlines() if line]
    chance = random.Random(0)
    for alphabet, gap in SCRIPTS:
        words = ["".join(chance.choices(alphabet, k=chance.randint(1, 6))) for _ in range(150)]
        found += [gap.join(chance.choices(words, k=8)) for _ in range(120)]
    found += [mark * count for mark in "=*-" for count in range(2, 40)]
    chance.shuffle(found)
    return found


def train(vocab_size: int = 900, **options: Any) -> bytes:
    model = BytesIO()
    SentencePieceTrainer.train(
        sentence_iterator=iter(lines()[: vocab_size * 2]),
        model_writer=model,
        vocab_size=vocab_size,
        hard_vocab_limit=False,
        num_threads=1,
        minloglevel=2,
        **options,
    )
    return model.getvalue()


@cache
def serialized(name: str) -> bytes:
    return Path(hf_hub_download(*DOWNLOADED[name])).read_bytes() if name in DOWNLOADED else train(**TRAINED[name])
