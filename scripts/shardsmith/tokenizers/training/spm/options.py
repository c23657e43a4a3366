"""The library's trainer options: their defaults here, and what is wrong with a user's. Cheap to import."""

from difflib import get_close_matches
from pathlib import Path
from typing import Any

from shardsmith.core.errors import ShardsmithError
from shardsmith.core.files import sha256_of
from shardsmith.tokenizers.training.base import Recipe

LOSSLESS = {"byte_fallback": True, "normalization_rule_name": "identity", "remove_extra_whitespaces": False}
DEFAULTS: dict[str, Any] = {
    **LOSSLESS,
    "allow_whitespace_only_pieces": True,
    "num_threads": 4,  # never the machine's count: unigram scores depend on how their sums are shared out
}
NORMALISER = (
    "normalization_rule_name",
    "normalization_rule_tsv",
    "add_dummy_prefix",
    "remove_extra_whitespaces",
    "escape_whitespaces",
)
SEAMS = (
    "split_by_unicode_script",
    "split_by_number",
    "split_by_whitespace",
    "split_digits",
    "treat_whitespace_as_suffix",
    "allow_whitespace_only_pieces",
)
FILES = ("normalization_rule_tsv", "denormalization_rule_tsv", "seed_sentencepieces_file")
RULES = ("identity", "nfkc", "nmt_nfkc", "nfkc_cf", "nmt_nfkc_cf")
RANGES = {
    "character_coverage": (0.98, 1),
    "max_sentencepiece_length": (1, 512),
    "num_sub_iterations": (1, 10),
    "num_threads": (1, 1024),
    "shrinking_factor": (0.5, 0.95),
}
OURS = {
    "input": "The text comes from the config's own `input`",
    "input_format": "The text comes from the config's own `input`",
    "model_prefix": "The model is written to the folder `tokenizer` of the output",
    "model_type": "Use `train`",
    "vocab_size": "Put `vocab_size` beside `train`",
}
NEEDLESS = ("input_sentence_size", "shuffle_input_sentence", "max_sentence_length")
"""They choose among lines, and the library is given words."""
ROLES = ("unk", "bos", "eos", "pad")


def _library_defaults() -> dict[str, Any]:
    from shardsmith.tokenizers.model_proto import NormalizerSpec, TrainerSpec

    fields = [*TrainerSpec.DESCRIPTOR.fields, *NormalizerSpec.DESCRIPTOR.fields]
    defaults = {field.name: field.default_value for field in fields}
    del defaults["name"], defaults["precompiled_charsmap"]
    return defaults | {"normalization_rule_name": "", "denormalization_rule_tsv": "", "minloglevel": 0, "max_words": 0}


def _checked(name: str, value: Any, defaults: dict[str, Any]) -> Any:
    if name in OURS:
        raise ShardsmithError(f"The trainer option `{name}` cannot be set. {OURS[name]}.")
    if name not in defaults:
        nearest = get_close_matches(name, defaults.keys() - OURS.keys(), 1)
        cure = f"Did you mean `{nearest[0]}`?" if nearest else "The options are those of `spm_train --help`."
        raise ShardsmithError(f"SentencePiece has no trainer option `{name}`. {cure}")
    kind = float if name.startswith("differential_privacy") else type(defaults[name])
    if kind is list and isinstance(value, str):
        value = value.split(",") if value else []
    fits = type(value) is kind or (kind is float and type(value) is int)
    if not fits or (kind is list and not all(isinstance(item, str) for item in value)):
        wanted = {bool: "true or false", int: "a whole number", float: "a number", str: "text", list: "a list of texts"}
        raise ShardsmithError(f"The trainer option `{name}` is {value!r}. Give {wanted[kind]}.")
    if name in RANGES and not RANGES[name][0] <= value <= RANGES[name][1]:
        low, high = RANGES[name]
        raise ShardsmithError(f"The trainer option `{name}` is {value!r}. Give a number from {low} to {high}.")
    if name in FILES and value and not Path(value).is_file():
        raise ShardsmithError(f"The trainer option `{name}` names {value}, which is not a file. Correct the path.")
    return value


class Options:
    """Raises ShardsmithError for a recipe that cannot work."""

    def __init__(self, recipe: Recipe) -> None:
        self.recipe, self._defaults = recipe, _library_defaults()
        self.chosen = DEFAULTS | {name: _checked(name, value, self._defaults) for name, value in recipe.options.items()}
        # Listed as a user symbol, the model's own BOS or EOS would lose its role.
        present = {self[f"{role}_piece"] for role in ROLES if self[f"{role}_id"] >= 0} | set(self["control_symbols"])
        symbols = [*self["user_defined_symbols"], *(token for token in recipe.specials if token not in present)]
        self.chosen["user_defined_symbols"] = list(dict.fromkeys(symbols))
        self._check_symbols()
        self._check_ids()
        self._check_modes()

    def __getitem__(self, name: str) -> Any:
        return self.chosen.get(name, self._defaults[name])

    @property
    def symbols(self) -> list[str]:
        return [*self["control_symbols"], *self["user_defined_symbols"]]

    @property
    def boundaries(self) -> list[str]:
        """Strings that no learnt piece holds or crosses."""
        return sorted({*self.symbols, self["pretokenization_delimiter"]} - {""})

    @property
    def has_rules(self) -> bool:
        return self["normalization_rule_name"] != "identity" or bool(self["normalization_rule_tsv"])

    @property
    def is_lossless(self) -> bool:
        # The decoder takes the dummy space from the start, even where the encoder has put it at the end.
        shifted = self["treat_whitespace_as_suffix"] and self["add_dummy_prefix"]
        changed = shifted or self.has_rules or self["denormalization_rule_tsv"]
        return not changed and all(self[name] == value for name, value in LOSSLESS.items())

    def counting_key(self) -> dict[str, Any]:
        key = {name: self[name] for name in NORMALISER + SEAMS}
        if rules := self["normalization_rule_tsv"]:
            key["normalization_rule_tsv"] = sha256_of(Path(rules))
        return {"family": "sentencepiece", "boundaries": self.boundaries, **key}

    def _check_symbols(self) -> None:
        for symbol in self.symbols:
            if not symbol or "\0" in symbol:
                raise ShardsmithError(f"SentencePiece cannot have the token {symbol!r}. Remove it.")
            if self.symbols.count(symbol) > 1:
                raise ShardsmithError(f"The token {symbol!r} is listed twice among the trainer's symbols. Remove one.")
        for symbol in self["user_defined_symbols"]:
            if " " in symbol:
                raise ShardsmithError(
                    f"SentencePiece never finds {symbol!r} in text. Write each space in it as \u2581."
                )

    def _check_ids(self) -> None:
        taken: dict[int, str] = {}
        for name in (f"{role}_id" for role in ROLES if self[f"{role}_id"] >= 0):
            if self[name] >= self.recipe.vocab_size:
                raise ShardsmithError(f"`{name}` is {self[name]}, outside the vocabulary. Raise `vocab_size`.")
            if taken.setdefault(self[name], name) != name:
                raise ShardsmithError(
                    f"`{taken[self[name]]}` and `{name}` are both {self[name]}. Give one another id, or -1 for none."
                )

    def _check_modes(self) -> None:
        if (rule := self["normalization_rule_name"]) not in RULES:
            raise ShardsmithError(f"SentencePiece has no normalisation {rule!r}. Choose one of {', '.join(RULES)}.")
        impossible = {
            "escape_whitespaces": not self["escape_whitespaces"],
            "use_all_vocab": self["use_all_vocab"],
            "seed_sentencepieces_file": self["seed_sentencepieces_file"] and self.recipe.train == "bpe",
        }
        for name in filter(impossible.get, impossible):
            raise ShardsmithError(f"SentencePiece cannot train `{self.recipe.train}` with this `{name}`. Remove it.")
