"""Hands words and counts to the library's trainer, and makes its result the model that was asked for."""

import io
import re
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from sentencepiece import SentencePieceProcessor, SentencePieceTrainer

from shardsmith.core.errors import ShardsmithError
from shardsmith.tokenizers.model_proto import ModelProto
from shardsmith.tokenizers.sentencepiece_version import VERSION
from shardsmith.tokenizers.training.base import NO_TEXT, Trained, too_large
from shardsmith.tokenizers.training.spm.counting import any_of
from shardsmith.tokenizers.training.spm.normalising import QUIET, normaliser_spec
from shardsmith.tokenizers.training.spm.options import NEEDLESS, NORMALISER, Options
from shardsmith.tokenizers.training.spm.seams import BARRED, LONGEST_WORD, STAND_INS
from shardsmith.tokenizers.training.spm.seeds import seed_lines
from shardsmith.tokenizers.training.words import Words

WORDS, WORDS_PER_PIECE = 400_000, 12
"""The default of `max_words` is the larger that these give."""
SEEDS_PER_PIECE = 8
"""The default of `seed_sentencepiece_size`. More seeds take longer, and compress no better."""
PROBE = "  Two  spaces,\ta tab,\r\nline ends\n\n\0\x1f\u2585\ufdd0 e\u0301 \ufb01 \U0001fae8 \n "
HIDE = str.maketrans(STAND_INS)
SHOW = str.maketrans({stand_in: character for character, stand_in in STAND_INS.items()})


def learn(words: Words, options: Options) -> Trained:
    size = options.recipe.vocab_size
    words = words.where(~_holding(words, BARRED))
    has_escape = _holding(words, "\u2581").any()
    words = words.pruned(_most_words(options))
    if not len(words):
        raise ShardsmithError(NO_TEXT)
    _check_required(words, options)
    texts = words.to_arrow().cast(pa.large_string())
    for character, stand_in in (STAND_INS | {" ": "\u2581"}).items():
        texts = pc.replace_substring(texts, character, stand_in)

    model = _fullest(texts, words.counts, options, size)
    if len(model.pieces) < size and options["hard_vocab_limit"]:
        works, is_unigram = len(model.pieces), options.recipe.train == "unigram"
        # Asked for fewer, the unigram trainer prunes for longer, and may fall short again.
        while is_unigram and (reached := len(_fullest(texts, words.counts, options, works).pieces)) < works:
            works = reached
        raise too_large(size, works, words)
    serialized = _finished(model, options)

    notes = words.notes()
    if len(model.pieces) < size:
        notes.append(f"The corpus has only enough text for {len(model.pieces)} tokens, not {size}.")
    if needless := [f"`{name}`" for name in NEEDLESS if name in options.chosen]:
        notes.append(f"No use was made of {', '.join(needless)}: every line is counted, however long.")
    if options.is_lossless:
        sample = "".join(texts[:: max(1, len(texts) // 2000)].to_pylist())
        _check_round_trip(serialized, PROBE + sample.translate(SHOW).replace("\u2581", " "))
        if has_escape:
            notes.append("The corpus has the character U+2581, which every SentencePiece model decodes as a space.")
    return Trained(serialized, notes)


def _check_required(words: Words, options: Options) -> None:
    """Before version 0.2.3, the library's BPE trainer aborts the process if a required character never occurs."""
    if options.recipe.train == "bpe" and VERSION < (0, 2, 3):
        for character in options["required_chars"].replace("\u2581", " "):
            if not _holding(words, character).any():
                raise ShardsmithError(
                    f"The trainer option `required_chars` has {character!r}, which the corpus lacks. "
                    "Remove it, or upgrade sentencepiece to 0.2.3."
                )


def _most_words(options: Options) -> int:
    return int(options["max_words"] or max(WORDS, WORDS_PER_PIECE * options.recipe.vocab_size))


def _holding(words: Words, characters: str) -> NDArray[np.bool_]:
    found = pc.match_substring_regex(words.to_arrow().cast(pa.large_string()), any_of(characters))
    return np.from_dlpack(found.cast(pa.uint8())).astype(bool)


def _fullest(texts: pa.Array, counts: NDArray[np.int64], options: Options, size: int) -> Any:
    """A model of at most `size` pieces. If ours are too few seeds, the library's own number is tried."""
    seeds = options.chosen.get("seed_sentencepiece_size") or SEEDS_PER_PIECE * size
    model = _run_library(texts, counts, options, size, seeds)
    if len(model.pieces) < size and options.recipe.train == "unigram" and seeds < options["seed_sentencepiece_size"]:
        return _run_library(texts, counts, options, size, options["seed_sentencepiece_size"])
    return model


def _run_library(texts: pa.Array, counts: NDArray[np.int64], options: Options, size: int, most_seeds: int) -> Any:
    settings = {name: value for name, value in options.chosen.items() if name not in (*NORMALISER, *NEEDLESS)}
    settings.pop("max_words", None)
    if options["required_chars"]:
        settings["required_chars"] = options["required_chars"].replace(" ", "\u2581").translate(HIDE)
    settings = {"minloglevel": QUIET} | settings
    settings |= {
        "model_type": options.recipe.train,
        "vocab_size": size,
        "hard_vocab_limit": False,
        "input_format": "tsv",
        "max_sentence_length": 4 * LONGEST_WORD,
        # The words are normalised already.
        "normalization_rule_name": "identity",
        "add_dummy_prefix": False,
        "remove_extra_whitespaces": False,
    }
    written = io.BytesIO()
    with tempfile.TemporaryDirectory() as folder:
        words = Path(folder, "words.tsv")
        _write_table(words, texts, counts)
        if options.recipe.train == "unigram" and not options["seed_sentencepieces_file"]:
            seeds = Path(folder, "seeds.tsv")
            lines = seed_lines(texts.to_pylist(), counts, options["max_sentencepiece_length"], most_seeds)
            seeds.write_bytes(lines.encode())
            settings |= {"seed_sentencepieces_file": str(seeds), "seed_sentencepiece_size": (1 << 31) - 1}
        pa.default_memory_pool().release_unused()
        try:
            with words.open("rb") as file:
                SentencePieceTrainer.Train(sentence_iterator=file, model_writer=written, **settings)
        except (RuntimeError, OSError, ValueError) as error:
            raise _explained(str(error), size) from None
    return ModelProto.FromString(written.getvalue())


def _write_table(path: Path, texts: pa.Array, counts: NDArray[np.int64]) -> None:
    tab, end, nothing = pa.array(["\t", "\n", ""], pa.large_string())
    lines = pc.binary_join_element_wise(texts, tab, pa.array(counts).cast(pa.large_string()), end, nothing)
    path.write_bytes(Words.from_arrow(lines, counts).values.data)


def _explained(message: str, size: int) -> ShardsmithError:
    if needed := re.search(r"smaller than required_chars\. \d+ vs (\d+)", message):
        return ShardsmithError(
            f"A vocabulary of {size} tokens has no room for the corpus's characters and the fixed tokens. "
            f"Set `vocab_size` to {needed[1]} or, to learn anything, well above; "
            "or lower the option `character_coverage`."
        )
    return ShardsmithError(f"SentencePiece refused to train: {message.strip()} Correct the trainer's `options`.")


def _finished(model: Any, options: Options) -> bytes:
    """Without a trace of how the words were handed over, or of this machine."""
    for piece in model.pieces:
        if piece.type == piece.NORMAL:
            piece.piece = piece.piece.translate(SHOW)
    model.normalizer_spec.CopyFrom(normaliser_spec(options))
    if model.HasField("denormalizer_spec"):
        model.denormalizer_spec.ClearField("normalization_rule_tsv")
    passing = "input_format", "max_sentence_length", "num_threads", "seed_sentencepieces_file"
    for name in passing:
        model.trainer_spec.ClearField(name)
    for name in "hard_vocab_limit", "required_chars", "seed_sentencepiece_size":
        model.trainer_spec.ClearField(name)
        if name in options.chosen:
            setattr(model.trainer_spec, name, options[name])
    return bytes(model.SerializeToString(deterministic=True))


def _check_round_trip(model: bytes, text: str) -> None:
    processor = SentencePieceProcessor(model_proto=model)
    if processor.Decode(processor.Encode(text)) != text:
        raise ShardsmithError(
            "The trained model does not decode a sample of the corpus to the same text. "
            "Remove the trainer's `options` and `special_tokens` one by one to find the cause."
        )
