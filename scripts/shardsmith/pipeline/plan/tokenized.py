"""How the records of a data set that is a source take the place of newly tokenized ones."""

from shardsmith.core.errors import ShardsmithError
from shardsmith.pipeline.config import Config, Training
from shardsmith.pipeline.plan.inputs import FileSet
from shardsmith.stages.metrics import TokenizerInfo
from shardsmith.stages.tokenized import Restore, other_tokenizer


def check_tokenizers(config: Config, sets: list[FileSet]) -> None:
    made_by = {own.source: own.data_set.tokenizer["sha256"] for own in sets if own.data_set and own.data_set.tokenizer}
    for source, sha256 in made_by.items():
        first = next(iter(made_by))
        if sha256 != made_by[first]:
            raise other_tokenizer(source, f"the source {first}")
        if isinstance(config.tokenizer, Training):
            raise other_tokenizer(source, "the one that would be trained")


def restoring(files: FileSet) -> Restore:
    data = files.data_set
    assert data
    if not (facts := data.tokenizer):
        raise ShardsmithError(
            f"{data.location}: was made without a tokenizer. "
            "Set `tokenizer: none`, or name its Parquet files in `input`."
        )
    if data.manifest["config"]["sequence_length"]:
        raise ShardsmithError(
            f"{data.location}: holds rows, in which documents are cut and padded. "
            "Make it without `sequence_length`, and set that key here instead."
        )
    names = {kind: name for name, kind in data.token_columns.items()}
    if not (data.manifest["config"]["columns"] or data.has_masks or len(data.token_columns) == 1):
        raise ShardsmithError(f"{data.location}: has several texts in a record. To copy them, set `tokenizer: none`.")
    mask = names.get("loss_mask") or names.get("labels")
    if data.has_masks and not mask:
        raise ShardsmithError(f"{data.location}: was stored without its mask. Make it with `labels` in `columns`.")
    own_ids = {role: facts.get(f"{role}_id") for role in ("bos", "eos", "pad", "unk")}
    versions = {name: version for name, version in data.manifest["versions"].items() if name == facts["library"]}
    info = TokenizerInfo(facts["library"], facts["engine"], facts["vocab_size"], own_ids, facts["added"], versions)
    return Restore(
        names.get("tokens") or names["input_ids"], mask if data.has_masks else None, "loss_mask" not in names, info
    )
