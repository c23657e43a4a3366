"""The model's normaliser. It works on whole documents, so it is applied before words are counted."""

from typing import Any

from sentencepiece import SentencePieceNormalizer, set_min_log_level
from sentencepiece.sentencepiece_model_pb2 import NormalizerSpec

from shardsmith.errors import ShardsmithError
from shardsmith.training.spm.options import Options

QUIET = 2


def normaliser_spec(options: Options) -> Any:
    set_min_log_level(QUIET)
    path, name = options["normalization_rule_tsv"], options["normalization_rule_name"]
    try:
        rules = SentencePieceNormalizer(rule_tsv=path) if path else SentencePieceNormalizer(rule_name=name)
    except (RuntimeError, OSError, ValueError) as error:
        raise ShardsmithError(
            f"SentencePiece cannot load the normalisation {path or name}: {error}. Correct the trainer's `options`."
        ) from None
    return NormalizerSpec(
        name="user_defined" if path else name,
        precompiled_charsmap=NormalizerSpec.FromString(rules.serialized_normalizer_spec()).precompiled_charsmap,
        add_dummy_prefix=options["add_dummy_prefix"],
        remove_extra_whitespaces=options["remove_extra_whitespaces"],
    )


def normaliser(options: Options) -> SentencePieceNormalizer:
    """Does all but add the dummy space and escape spaces."""
    spec = normaliser_spec(options).SerializeToString()
    return SentencePieceNormalizer(normalizer_spec=spec, add_dummy_prefix=False, escape_whitespaces=False)
