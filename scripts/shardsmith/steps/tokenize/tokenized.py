"""How the records of a data set that is a source take the place of newly tokenized ones."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from shardsmith.core.errors import ShardsmithError
from shardsmith.dataset.tokenizer import Tokenizer
from shardsmith.engine.file_sets import FileSet
from shardsmith.engine.metrics import TokenizerInfo
from shardsmith.engine.records import Records
from shardsmith.engine.stage import Stage
from shardsmith.steps.tokenize.content import Documents, Tokenizable, no_place_for_mask
from shardsmith.steps.tokenize.encode import Encode
from shardsmith.steps.tokenize.model import checksums_of
from shardsmith.steps.tokenize.restoring import Restore, SameTokenizer, other_tokenizer
from shardsmith.steps.tokenize.settings import Training
from shardsmith.steps.tokenize.shard_texts import DecodeField, Retokenize, starts_as_text

if TYPE_CHECKING:
    from shardsmith.pipeline.config import Config


_HARD_TEXTS = (
    " Two  Words , isn't\tit ?\r\n\n",
    "\xe9 e\u0301 \ufb01 \uff21\xa0\u200b\x00\x07 \u2581 \U00013000 \U0001f6a2 ",
)
"""Between them, they have something that each kind of normaliser changes and that each small vocabulary lacks."""


class Tokenized(Documents):
    """The ids get their text back only for a step that needs it. Then only the texts that were edited are tokenized."""

    def __init__(self, config: Config, text: str | dict[str, str], sets: Sequence[FileSet], has_texts: bool) -> None:
        """`has_texts` says whether another source of the run has documents to tokenize."""
        self._field = text if isinstance(text, str) and set(text).isdisjoint(".{") else "text"
        super().__init__(config, self._field)
        self._files = min(sets, key=lambda file_set: file_set.split != "train")
        assert self._files.data_set
        self._data, self._has_texts = self._files.data_set, has_texts
        self.has_masks, self.is_decoded = self._data.has_masks, False

    @property
    def has_kept_text(self) -> bool:
        return self._field in self._data.kept

    def add_texts(self, records: Records) -> list[str]:
        self._decode(records)
        return super().add_texts(records)

    def before_rewriting(self, records: Records) -> None:
        """A transform would miss an address that has gained spaces."""
        self._decode(records)
        if (dotted := self._decoded("e.e")) != "e.e" and dotted.replace(" ", "") == "e.e":
            raise self._unfaithful("`transform`", "puts spaces around punctuation", "`transform: null`")
        super().before_rewriting(records)

    def require_lines(self, name: str) -> None:
        if "\n" not in self._decoded("e\ne"):
            raise self._unfaithful(f"The filter `{name}`", "loses line ends", "`filters` of its own")

    def before_tokenizing(self, records: Records) -> None:
        if self.is_decoded:
            records.require_texts()
        else:
            records.prepare(restoring(self._files))

    def encoding(self, encode: Encode) -> Sequence[Stage]:
        data = self._data
        has_bos = data.has_token("bos") if self._has_texts and encode.bos is None and data.holds_documents else None
        same = SameTokenizer(encode.model, sorted(checksums_of(data.manifest)), self._files.source, has_bos)
        if not self.is_decoded:
            return [same]
        keep = (self._config.keep or {}).items()
        copies = [name for name, kept in keep if kept != self._field and kept in data.kept and self._is_text(kept)]
        return [same, Retokenize(data.location, copies)]

    def require_mask_column(self, name: str) -> None:
        if self.has_masks:
            raise no_place_for_mask(name)

    def _decode(self, records: Records) -> None:
        if self.is_decoded:
            return
        restore, data, self.is_decoded = restoring(self._files), self._data, True
        if self._field in data.kept and not self._is_text(self._field):
            raise ShardsmithError(
                f"{data.location}: has kept a field `{self._field}`, which is not the text that was tokenized. For "
                "`transform` and `filters`, give the source a `text` with another name, under which they get that text."
            )
        records.prepare(restore, DecodeField(data.location, self._field, list(data.token_columns)))

    def _decoded(self, text: str) -> str:
        """Return what the steps would get for this text."""
        if self.has_kept_text:
            return text
        tokenizer = Tokenizer(self._data.location)
        return tokenizer.decode(tokenizer.encode(text))

    def _unfaithful(self, step: str, loss: str, cure: str) -> ShardsmithError:
        return ShardsmithError(
            f"{step} needs the text of the source {self._files.source}, and its tokenizer {loss}. Read the original "
            f"files instead, or make the data set with `keep: [text]`. To leave it as it is, give the source {cure}."
        )

    def _is_text(self, kept: str) -> bool:
        """The config alone cannot tell, since its `text` had no effect on a source that was a data set itself."""
        first_shard, ids = self._files.shards[0][0], restoring(self._files).ids
        return self._data.is_named_as_text(kept) and starts_as_text(first_shard, kept, ids)


def sources_to_decode(config: Config, sources: Sequence[Records], contents: Mapping[str, Tokenizable]) -> set[str]:
    """Return the sources whose records are compared by the text that their ids decode to, after any truncation.

    A tokenized data set has no other text. So that a record has one identity from whatever source, those beside it are
    compared in the same way, unless decoding would only give back the text that they have.
    """
    data_sets = {records.name: data for records in sources if (data := records.files.data_set) and data.tokenizer}
    if not (others := {name for name, content in contents.items() if not (name in data_sets or content.is_rendered)}):
        return set(contents)
    is_exact = decodes_exactly(next(iter(data_sets.values())).location)
    is_exact &= not (config.newline or config.parse_special_tokens or config.overlong == "truncate")
    return contents.keys() - (others if is_exact else set())


def decodes_exactly(location: str) -> bool:
    """Return whether the data set's tokenizer gives back unchanged the texts that tokenizers tend to change."""
    tokenizer = Tokenizer(location)
    return all(tokenizer.decode(tokenizer.encode(text)) == text for text in _HARD_TEXTS)


def check_tokenizers(config: Config, sets: list[FileSet]) -> None:
    made_by = {
        file_set.source: checksums_of(data.manifest)
        for file_set in sets
        if (data := file_set.data_set) and data.tokenizer
    }
    for source, checksums in made_by.items():
        first = next(iter(made_by))
        if checksums.isdisjoint(made_by[first]):
            raise other_tokenizer(source, f"the source {first}")
        if isinstance(config.tokenizer, Training):
            raise other_tokenizer(source, "the one that would be trained")


def check_framing(config: Config, sets: list[FileSet]) -> None:
    """A data set's documents keep their BOS and EOS, so the config and the other data sets must agree with them."""
    has_texts = any(not (file_set.data_set and file_set.data_set.tokenizer) for file_set in sets)
    documents = {
        file_set.source: file_set.data_set
        for file_set in sets
        if file_set.data_set and file_set.data_set.holds_documents
    }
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


def restoring(files: FileSet) -> Restore:
    data = files.data_set
    assert data
    facts = data.tokenizer
    assert facts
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
