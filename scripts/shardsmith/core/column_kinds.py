"""The kinds of token columns that the config's `columns` chooses from. Cheap to import."""

from collections.abc import Mapping
from typing import Any

from shardsmith.core.column_names import PAIR

ID_COLUMNS = "tokens", "input_ids"
SHIFTED = {"shifted_labels": "labels", "shifted_loss_mask": "loss_mask"}
"""Those that have at each place what another has at the next, for trainers that do not shift it themselves."""
MASK_COLUMNS = ("labels", "loss_mask", *SHIFTED)
"""Those that say which tokens are trained."""
DOCUMENT_COLUMNS = (*ID_COLUMNS, *MASK_COLUMNS, "attention_mask")
"""Those that need no `sequence_length`."""
_SENTENCE_PAIR_COLUMNS = (*DOCUMENT_COLUMNS, "token_type_ids", "special_tokens_mask")
"""Those that a sentence pair can have without `sequence_length`."""
ROW_COLUMNS = (*_SENTENCE_PAIR_COLUMNS, "position_ids", "seq_lengths", "seq_starts")
EXAMPLE_COLUMNS = {"input_ids": "input_ids", "labels": "labels"}
"""The default for fine-tuning examples."""
TYPES = {
    "input_ids": "int32",
    "labels": "int64",
    "loss_mask": "int8",
    "shifted_labels": "int64",
    "shifted_loss_mask": "int8",
    "attention_mask": "int8",
    "token_type_ids": "int8",
    "special_tokens_mask": "int8",
    "position_ids": "int32",
}
"""The kinds of token columns besides `tokens`, which has the smallest type that holds the vocabulary."""

NOT_TRAINED = -100
"""The label that PyTorch's loss ignores."""

SIDES = "chosen", "rejected"
WHOLE_SEQUENCES = {
    f"{side}_{kind}": (f"{side}_ids", kind) for side in SIDES for kind in ("input_ids", "attention_mask", "labels")
}
"""The columns of a pair that hold its prompt and one answer: which answer, and the kind of the values."""
EMPTY = "empty"
"""A column of nulls, for a trainer that asks each pair for a field which it does not have."""
PAIR_COLUMNS = (*PAIR, *WHOLE_SEQUENCES, EMPTY)
PAIR_ID_COLUMNS = (*PAIR, *(f"{side}_input_ids" for side in SIDES))


def check(kinds: list[str], has_rows: bool, has_sentence_pairs: bool) -> None:
    """Raise ValueError unless a tokenizer's output can be stored in these columns."""
    for kind in kinds:
        if kind not in (*ROW_COLUMNS, *PAIR_COLUMNS):
            raise ValueError(
                f"with a tokenizer there is no column `{kind}`. Choose `columns` from {', '.join(ROW_COLUMNS)}, or "
                f"for preference pairs from {', '.join(PAIR_COLUMNS)}; store the input's own beside them with `keep`, "
                "or alone with `tokenizer: none`"
            )
    if any(kind in PAIR_COLUMNS for kind in kinds):
        _check_pair(kinds)
        return
    for kind in kinds:
        if not has_rows and kind not in (_SENTENCE_PAIR_COLUMNS if has_sentence_pairs else DOCUMENT_COLUMNS):
            raise ValueError(f"the column `{kind}` belongs to rows of a fixed length. Set `sequence_length`")
        if (kind in MASK_COLUMNS or not has_rows) and set(ID_COLUMNS).isdisjoint(kinds):
            raise ValueError(f"`{kind}` goes with the ids. Add `input_ids` to `columns`")


def _check_pair(kinds: list[str]) -> None:
    if other := next((kind for kind in kinds if kind not in PAIR_COLUMNS), None):
        raise ValueError(f"a preference pair has no column `{other}`. Choose `columns` from {', '.join(PAIR_COLUMNS)}")
    for side in SIDES:
        if f"{side}_input_ids" in kinds:
            continue
        if own := next((kind for kind in kinds if kind in WHOLE_SEQUENCES and kind.startswith(side)), None):
            raise ValueError(f"`{own}` goes with the ids. Add `{side}_input_ids` to `columns`")
        if not {"prompt_ids", f"{side}_ids"} <= set(kinds):
            raise ValueError(
                f"`columns` has no place for the prompt with the {side} answer. "
                f"Give it `prompt_ids` and `{side}_ids`, or `{side}_input_ids` for both in one"
            )


def of_pairs(manifest: Mapping[str, Any]) -> dict[str, str]:
    """Return the kind of each token column of a data set of tokenized preference pairs. Any other data set has none."""
    if not manifest.get("tokenizer"):
        return {}
    if kinds := manifest["config"]["columns"]:
        return {name: kind for name, kind in kinds.items() if kind in PAIR_COLUMNS}
    made = set(manifest["schema"]["columns"]).difference(manifest["config"].get("keep") or ())
    return {name: name for name in PAIR} if made.issuperset(PAIR) else {}
