"""How the records of a data set that is a source take the place of newly tokenized ones."""

from shardsmith.core.errors import ShardsmithError
from shardsmith.dataset.tokenizer import Tokenizer
from shardsmith.pipeline.config import Config, Training
from shardsmith.pipeline.plan.inputs import FileSet
from shardsmith.pipeline.settings.matching import Near
from shardsmith.pipeline.shard_texts import DecodeField, Retokenize, starts_as_text
from shardsmith.stages.base import Stage
from shardsmith.stages.metrics import FURTHER_EXAMPLES, TokenizerInfo
from shardsmith.stages.model import Model, checksums_of
from shardsmith.stages.tokenized import Restore, SameTokenizer, other_tokenizer

_FILTERS_OF_LINES = "c4", "fineweb_quality"


def check_tokenizers(config: Config, sets: list[FileSet]) -> None:
    made_by = {own.source: checksums_of(data.manifest) for own in sets if (data := own.data_set) and data.tokenizer}
    for source, checksums in made_by.items():
        first = next(iter(made_by))
        if checksums.isdisjoint(made_by[first]):
            raise other_tokenizer(source, f"the source {first}")
        if isinstance(config.tokenizer, Training):
            raise other_tokenizer(source, "the one that would be trained")


def check_framing(config: Config, sets: list[FileSet]) -> None:
    """A data set's documents keep their BOS and EOS, so the config and the other data sets must agree with them."""
    has_texts = any(not own.data_set for own in sets)
    documents = {own.source: own.data_set for own in sets if own.data_set and own.data_set.holds_documents}
    for key in ("bos", "eos") if config.tokenizes else ():
        is_asked = getattr(config, key) is not None and (has_texts or key in config.model_fields_set)
        wanted = bool(getattr(config, key)) if is_asked else None
        for source, data in documents.items():
            wanted = data.has_token(key) if wanted is None else wanted
            if data.has_token(key) != wanted:
                raise ShardsmithError(
                    f"The documents of the source {source} were tokenized {'without' if wanted else 'with'} "
                    f"{key.upper()}, unlike what `{key}` or another source has. Make that data set again with "
                    f"`{key}: {str(wanted).lower()}`, or give all sources `{key}: {str(not wanted).lower()}`."
                )


def check_conversations(config: Config, sets: list[FileSet]) -> None:
    """A data set does not say which examples are of one conversation, which the hold-out and near dedup must know."""
    cure = "Set it where that data set is made, and leave it out here."
    for own in sets:
        splits = own.data_set.manifest["splits"] if own.data_set else {}
        with_several = [name for name, totals in splits.items() if FURTHER_EXAMPLES in totals["other"]]
        where = f"of the source {own.source}, where a conversation has several"
        if config.validation and "train" in with_several:
            raise ShardsmithError(f"`validation` cannot hold out examples {where}. {cure}")
        if isinstance(config.dedup, Near) and with_several:
            raise ShardsmithError(f"`dedup: near` would take for copies the examples {where}. {cure}")


def decoding(files: FileSet) -> list[Stage]:
    """Return the stages that give a data set's records their text, for a transform or filters."""
    assert files.data_set and isinstance(files.text, str)
    restore, data = restoring(files), files.data_set
    if files.text in data.kept and not _is_text(files, files.text):
        raise ShardsmithError(
            f"{data.location}: has kept a field `{files.text}`, which is not the text that was tokenized. For "
            "`transform` and `filters`, give the source a `text` with another name, under which they get that text."
        )
    if files.text not in data.kept:
        _require_faithful_decoding(files, Tokenizer(data.location))
    return [restore, DecodeField(data.location, files.text, list(data.token_columns))]


def _require_faithful_decoding(files: FileSet, tokenizer: Tokenizer) -> None:
    """A transform would miss an address that has gained spaces, and some filters judge a text by its lines."""
    dotted, lines = (tokenizer.decode(tokenizer.encode(text)) for text in ("e.e", "e\ne"))
    by_lines = [own.name for own in files.filters if own.name in _FILTERS_OF_LINES]
    if dotted != "e.e" and dotted.replace(" ", "") == "e.e" and files.transform:
        step, loss, cure = "`transform`", "puts spaces around punctuation", "`transform: null`"
    elif "\n" not in lines and by_lines:
        step, loss, cure = f"The filter `{by_lines[0]}`", "loses line ends", "`filters` of its own"
    else:
        return
    raise ShardsmithError(
        f"{step} needs the text of the source {files.source}, and its tokenizer {loss}. Read the original files "
        f"instead, or make the data set with `keep: [text]`. To leave it as it is, give the source {cure}."
    )


def _is_text(files: FileSet, kept: str) -> bool:
    """The config alone cannot tell, since its `text` had no effect on a source that was a data set itself."""
    assert files.data_set
    return files.data_set.is_named_as_text(kept) and starts_as_text(files.shards[0][0], kept, restoring(files).ids)


def encoding(files: FileSet, model: Model, has_default_bos: bool, keep: dict[str, str]) -> list[Stage]:
    """Return the stages that take the place of tokenizing. With `has_default_bos`, other sources get the model's."""
    assert files.data_set and files.data_set.tokenizer
    data = files.data_set
    has_bos = data.has_token("bos") if has_default_bos and data.holds_documents else None
    stages: list[Stage] = [SameTokenizer(model, sorted(checksums_of(data.manifest)), files.source, has_bos)]
    if not files.decodes:
        return stages
    copies = [name for name, kept in keep.items() if kept != files.text and kept in data.kept and _is_text(files, kept)]
    return [*stages, Retokenize(data.location, copies)]


def restoring(files: FileSet) -> Restore:
    data = files.data_set
    assert data
    if not (facts := data.tokenizer):
        raise ShardsmithError(
            f"{data.location}: was made without a tokenizer. To tokenize its text, name the Parquet folder of each "
            f"split in `input`, as in {data.location}/train/parquet. To copy its records, set `tokenizer: none`."
        )
    if data.manifest["config"]["sequence_length"]:
        raise ShardsmithError(
            f"{data.location}: holds rows, in which documents are cut and padded. "
            "Make it without `sequence_length`, and set that key here instead."
        )
    if data.has_pairs:
        raise ShardsmithError(
            f"{data.location}: holds preference pairs. Read the original files instead, or set `tokenizer: none` to "
            "copy them."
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
