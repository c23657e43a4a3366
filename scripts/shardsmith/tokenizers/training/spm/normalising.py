"""The model's normaliser. It works on whole documents, so it is applied before words are counted."""

import io
from typing import Any

from sentencepiece import SentencePieceNormalizer, SentencePieceTrainer, set_min_log_level

from shardsmith.core.errors import ShardsmithError
from shardsmith.tokenizers.model_proto import ModelProto, NormalizerSpec
from shardsmith.tokenizers.training.spm.options import Options

QUIET = 2
ANY_TEXT = "a 1 \u0436 \u4e2d \U0001f600"


def normaliser_spec(options: Options) -> Any:
    """The library compiles the rules as it trains a tiny model. Before version 0.2.2, it shows them nowhere else."""
    set_min_log_level(QUIET)
    path, name = options["normalization_rule_tsv"], options["normalization_rule_name"]
    rules = {"normalization_rule_tsv": path} if path else {"normalization_rule_name": name}
    written = io.BytesIO()
    try:
        SentencePieceTrainer.Train(
            sentence_iterator=iter([ANY_TEXT]), model_writer=written, model_type="char", num_threads=1, **rules
        )
    except (RuntimeError, OSError, ValueError) as error:
        raise ShardsmithError(
            f"SentencePiece cannot load the normalisation {path or name}: {error}. Correct the trainer's `options`."
        ) from None
    return NormalizerSpec(
        name="user_defined" if path else name,
        precompiled_charsmap=ModelProto.FromString(written.getvalue()).normalizer_spec.precompiled_charsmap,
        add_dummy_prefix=options["add_dummy_prefix"],
        remove_extra_whitespaces=options["remove_extra_whitespaces"],
    )


def normaliser(options: Options) -> SentencePieceNormalizer:
    """Does all but add the dummy space and escape spaces."""
    return SentencePieceNormalizer(
        model_proto=ModelProto(normalizer_spec=normaliser_spec(options)).SerializeToString(),
        add_dummy_prefix=False,
        escape_whitespaces=False,
        remove_extra_whitespaces=options["remove_extra_whitespaces"],
    )
