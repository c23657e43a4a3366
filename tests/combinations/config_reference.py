"""What a config means, in plain Python on lists of records.

This follows the manual, and imports nothing from Shardsmith. It knows only the settings that `config_choices` makes.
The manual does not spell out the text that stands for a conversation, so that one line follows the product.
"""

import json
import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from itertools import combinations
from pathlib import Path

import xxhash

BAD = "a line that is no JSON"
SHAREGPT_ROLES = {"human": "user", "gpt": "assistant"}


@dataclass(eq=False)
class Document:
    source: str
    split: str
    fields: dict
    text: str = ""
    """What filters, test sets, dedup and the hold-out go by."""
    ids: list | None = None
    mask: list | None = None
    """Which ids are trained, for a fine-tuning example."""
    marks: dict = field(default_factory=dict)
    """The ids of the BOS and the EOS, if they were added to it."""
    kept: dict = field(default_factory=dict)
    place: tuple = ()
    """Its source, the split that it was read for, and its number among those records."""


class Dropped(Exception):
    """The argument is the reason."""


class Reference:
    """The documents of each split before the mixture, and the drops of each source and split.

    `inputs` has the records of each path by split, or the Reference of a data set. `model` is a tokenizer's library.
    The manual does not say how a record without text is hashed, so `held_out_blanks` gives the stored columns of
    those that are held out.
    """

    def __init__(self, config, inputs, model, held_out_blanks=()):
        self.config, self.inputs, self.model, self.held_out_blanks = config, inputs, model, held_out_blanks
        self.sources = [own for own in config["input"] if own.get("weight") != 0 or "train" not in self._splits(own)]
        data_sets = [own for source in self.sources if isinstance(own := inputs[source["path"]], Reference)]
        self.tunes = any(own.tunes for own in data_sets) or any(map(self._has_examples, self.sources))
        keep = config.get("keep", data_sets[0].keep if len(data_sets) == len(self.sources) else None)
        self.keep = _mapping(keep)
        added = {"bos": config.get("bos", False), "eos": config.get("eos", True)}
        self.marks = {name: getattr(model, name) for name in added if model and added[name]}
        self.row_length = config.get("sequence_length")
        self.packing = config.get("packing", "best-fit" if self.tunes else "concat")
        self.mixes = "token_budget" in config or any("weight" in source for source in self.sources)
        self.is_shuffled = config.get("shuffle", self.mixes) is not False
        self.dropped = defaultdict(Counter)
        self.tokenizer_corpus = []
        self.fates = {}
        """By the place of each record that is read, its split or the reason for which it is dropped."""

        documents = []
        for source in self.sources:
            for split, records in self._splits(source).items():
                for number, record in enumerate(records[: self._of(source, "limit")]):
                    try:
                        document = self._prepared(source, split, record, bool(data_sets and model))
                        documents.append(replace(document, place=(source["name"], split, number)))
                    except Dropped as reason:
                        self.dropped[source["name"], split][str(reason)] += 1
                        self.fates[source["name"], split, number] = str(reason)
        self.splits = defaultdict(list)
        for document in self._selected(documents):
            self.splits[document.split].append(document)

    def _of(self, source, key):
        return source.get(key, self.config.get(key))

    def _has_examples(self, source):
        return bool(self._of(source, "chat") or self._of(source, "completion"))

    def _splits(self, source):
        given = self.inputs[source["path"]]
        splits = given.splits if isinstance(given, Reference) else given
        if "split" in source:
            return {source["split"]: [record for records in splits.values() for record in records]}
        return dict(sorted(splits.items()))

    # The steps that look at one record.

    def _prepared(self, source, split, record, goes_by_ids):
        if record == BAD:
            raise Dropped("invalid")
        if isinstance(record, Document):
            document = self._from_data_set(source, split, record)
        else:
            document = self._from_file(source, split, self._transformed(source, record))
        stored = self.keep if self.model else self._stored_fields(document.fields)
        document.kept = {name: _lookup(document.fields, path) for name, path in stored.items()}
        if split == "train" and not self._is_held_out(document):
            self.tokenizer_corpus.append(document.text)
        if split == "train" and self._is_contaminated(document.text):
            raise Dropped("contaminated")
        self._limit_length(document)
        if goes_by_ids:
            document.text = self.model.decode(document.ids, special=False)
        return document

    def _transformed(self, source, fields):
        # The expressions of `config_choices` mean in Python what they mean in a config.
        if any(not eval(step["where"], {}, fields) for step in source.get("steps", ())):
            raise Dropped("where")
        for step in self.config.get("steps", ()):  # Those of `combination_inputs.PLUGIN`.
            if fields["id"] % {"sevens": 7, "nines": 9}[step] == 0:
                raise Dropped(step)
        if (where := self._of(source, "where")) and not eval(where, {}, fields):
            raise Dropped("where")
        if self._of(source, "transform"):  # `combination_inputs.TRANSFORM`, for one record
            if "spam" in (fields["text"] or ""):
                raise Dropped("transform")
            return {**fields, "text": fields["text"] and re.sub(r"\w+@\w+\.\w+", "email", fields["text"])}
        return dict(fields)

    def _from_data_set(self, source, split, stored):
        if not self.model:
            return self._from_file(source, split, self._transformed(source, stored.kept))
        inner = [id for id in stored.ids if id not in stored.marks.values()]
        # A text that may be edited keeps its special tokens, so that it can be tokenized again.
        may_be_edited = self._of(source, "transform") or self._of(source, "filters")
        text = self.model.decode(inner, may_be_edited and self.config.get("parse_special_tokens"))
        fields = self._transformed(source, {**stored.kept, "text": text})
        fields["text"] = self._filtered(source, fields["text"])
        ids = stored.ids if fields["text"] == text else self.inputs[source["path"]]._encode(fields["text"])
        return replace(stored, source=source["name"], split=split, fields=fields, text=fields["text"], ids=ids)

    def _from_file(self, source, split, fields):
        document = Document(source["name"], split, fields)
        if self._of(source, "chat"):
            messages = _messages(fields)
            document.text = self._filtered(source, "\n\n".join(f"{role}: {text}" for role, text, _ in messages))
            document.ids, document.mask = self._render(messages, self._of(source, "chat").get("train_on"))
            return document
        document.marks = self.marks
        if completion := self._of(source, "completion"):
            prompt, answer = _fill(self._of(source, "prompt"), fields)[0], _text(completion, fields)
            document.text = self._filtered(source, prompt + answer)
            document.ids = self._encode(document.text)
            start = len(self._encode(prompt)) - ("eos" in self.marks)
            document.mask = [place >= start for place in range(len(document.ids))]
            return document
        pattern = self._of(source, "text") or "text"
        text = _text(pattern, fields) if self.model or self._of(source, "filters") else _fill(pattern, fields)[0]
        document.text = self._filtered(source, text)
        if pattern == "text" and document.text != text:
            fields["text"] = document.text
        if self.model:
            document.ids = self._encode(document.text)
        elif self.row_length or "input_ids" in self._stored_fields(fields):
            document.ids = fields["input_ids"]
            if self.row_length and not document.ids:
                raise Dropped("empty")
        return document

    def _filtered(self, source, text):
        for entry in self._of(source, "filters") or ():
            ((name, settings),) = entry.items()
            if name == "length" and len(text) < settings["min_chars"]:
                raise Dropped("length:min_chars")
            if name == "c4":
                if "lorem ipsum" in text:
                    raise Dropped("c4:drop_lorem_ipsum")
                lines = [line for line in text.split("\n") if len(line.split()) >= 3 and line.endswith(".")]
                if len(lines) < settings["min_sentences"]:
                    raise Dropped("c4:min_sentences")
                text = "\n".join(lines)
        return text

    def _encode(self, text):
        special = self.config.get("parse_special_tokens")
        ids = self.model.encode(text, special)
        if newline := self.config.get("newline"):
            end = self.model.encode(newline, special=True)[-1]
            ids = [id for line in text.split("\n") for id in [*self.model.encode(line, special), end]]
        return [self.model.bos] * ("bos" in self.marks) + ids + [self.model.eos] * ("eos" in self.marks)

    def _render(self, messages, train_on):
        """By `combination_inputs.TEMPLATE`. An answer is trained with the token that ends it."""
        text, mask = "", []
        for number, (role, content, weight) in enumerate(messages, 1):
            trains = role == "assistant" and weight != 0 and (train_on != "last" or number == len(messages))
            for piece, is_trained in (f"<|{role}|>\n", False), (f"{content}<|end|>", trains), ("\n", False):
                text += piece
                mask += [is_trained] * (len(self.model.encode(text, special=True)) - len(mask))
        return self.model.encode(text, special=True), mask

    def _is_contaminated(self, text):
        tests = self.config.get("decontaminate", ())
        items = (record[own["text"]] for own in tests for record in self.inputs[own["path"]]["train"])
        return any(_ngrams(text, 13) & _ngrams(item, 13) for item in items)

    def _limit_length(self, document):
        limit = self.config.get("max_length")
        if document.mask and self.row_length and self.packing != "concat":
            limit = min(limit or self.row_length, self.row_length)
        if limit and len(document.ids) > limit:
            if self.config.get("overlong") != "truncate":
                raise Dropped("overlong")
            eos = "eos" in document.marks
            document.ids = document.ids[: limit - eos] + document.ids[-1:] * eos
            document.mask = document.mask and document.mask[: limit - eos] + [False] * eos
        if document.mask and not any(document.mask):
            raise Dropped("untrained")

    def _stored_fields(self, fields):
        """Without a tokenizer, the columns that are not made of ids."""
        columns = _mapping(self.config.get("columns") or list(fields))
        return {name: path for name, path in columns.items() if not (self.row_length and path in TOKEN_COLUMNS)}

    # The steps that look at all records.

    def _selected(self, documents):
        """Dedup and the hold-out."""
        dedup, share = self.config.get("dedup"), self.config.get("validation", 0)
        by_rank = sorted(documents, key=lambda own: own.split == "train")
        reasons, seen = {}, set()
        for document in by_rank if dedup or share else ():
            identity = document.text if document.text.strip() else json.dumps(document.kept)
            if identity in seen and (dedup or document.split == "train"):
                reasons[document] = "duplicate"
            if dedup or document.split != "train":
                seen.add(identity)
        if dedup == "near":
            reasons |= _near_copies([own for own in by_rank if own not in reasons])
        for document in documents:
            reason = reasons.get(document)
            if document.split == "train" and self._is_held_out(document):
                document.split = "validation"
            self.fates[document.place] = reason or document.split
            if reason:
                self.dropped[document.source, document.split][reason] += 1
            else:
                yield document

    def _is_held_out(self, document):
        share = self.config.get("validation", 0)
        if not document.text.strip():
            return bool(share) and document.kept in self.held_out_blanks
        return int.from_bytes(xxhash.xxh3_128_digest(document.text.encode())[-4:], "little") < share * 2**32

    def asked(self):
        """The tokens that the mixture asks of each source."""
        available = Counter()
        for document in self.splits["train"]:
            available[document.source] += len(document.ids)
        mixed = [source for source in self.sources if source["name"] in available]
        weights = [source.get("weight", available[source["name"]]) for source in mixed]
        shares = {source["name"]: weight / sum(weights) for source, weight in zip(mixed, weights, strict=True)}
        most = min(available[own["name"]] * own.get("max_repeats", 1) / shares[own["name"]] for own in mixed)
        return {name: share * self.config.get("token_budget", most) for name, share in shares.items()}

    # From documents to records.

    @property
    def columns(self):
        """The kind of each token column."""
        if given := _mapping(self.config.get("columns")):
            return {name: kind for name, kind in given.items() if kind in TOKEN_COLUMNS}
        if not self.tunes:
            return {"tokens": "tokens"} if self.model else {"input_ids": "input_ids"}
        holds_several = self.row_length and self.packing != "pad"
        return _mapping(["input_ids", "labels", *(["position_ids", "seq_lengths"] if holds_several else [])])

    def record(self, pieces):
        """What a whole document, or the pieces of a row, are written as."""
        first = pieces[0][0]
        tokens = self._token_columns(pieces) if self.model or self.row_length else {}
        if self.row_length and self.packing != "pad":
            return tokens | {name: [own.kept[name] for own, _, _ in pieces] for name in first.kept}
        return tokens | first.kept

    def _token_columns(self, pieces):
        separates = self.row_length and (self.tunes or {"position_ids", "seq_lengths"} & set(self.columns.values()))
        ids, trained, positions, special = [], [], [], []
        for document, start, end in pieces:
            ids += document.ids[start:end]
            mask = document.mask[start:end] if document.mask else [True] * (end - start)
            trained += [mask[0] and not separates, *mask[1:]]
            special += [int(id in document.marks.values()) for id in document.ids[start:end]]
            positions += range(end - start)
        padding = (self.row_length or len(ids)) - len(ids)
        padded = ids + [self.model.pad if self.model else self.config.get("pad_id", 0)] * padding
        kinds = {
            "tokens": padded,
            "input_ids": padded,
            "labels": [id if counts else -100 for id, counts in zip(ids, trained, strict=True)] + [-100] * padding,
            "loss_mask": list(map(int, trained)) + [0] * padding,
            "attention_mask": [1] * len(ids) + [0] * padding,
            "token_type_ids": [0] * len(padded),
            "special_tokens_mask": special + [1] * padding,
            "position_ids": positions + [0] * padding,
            "seq_lengths": [end - start for _, start, end in pieces] + [padding] * bool(padding),
        }
        return {name: kinds[kind] for name, kind in self.columns.items()}


TOKEN_COLUMNS = (
    *("tokens", "input_ids", "labels", "loss_mask", "attention_mask", "token_type_ids", "special_tokens_mask"),
    *("position_ids", "seq_lengths"),
)


def pack(documents, length, packing):
    """Rows, each a list of pieces: a document, a start and an end."""

    def room(row):
        return length - sum(end - start for _, start, end in row)

    if packing == "concat":
        rows = []
        for document in documents:
            start = 0
            while start < len(document.ids):
                if not (rows and room(rows[-1])):
                    rows.append([])
                end = min(start + room(rows[-1]), len(document.ids))
                rows[-1].append((document, start, end))
                start = end
        return rows
    pieces = [
        (number, start, min(start + length, len(own.ids)))
        for number, own in enumerate(documents)
        for start in range(0, len(own.ids), length)
    ]
    rows = []
    for piece in sorted(pieces, key=lambda own: own[1] - own[2]):
        fitting = [row for row in rows if room(row) >= piece[2] - piece[1]] if packing == "best-fit" else []
        if fitting:
            min(fitting, key=room).append(piece)
        else:
            rows.append([piece])
    return [[(documents[number], start, end) for number, start, end in row] for row in sorted(map(sorted, rows))]


def _near_copies(documents):
    grams = [_ngrams(own.text, 5) for own in documents]
    reasons = {}
    for earlier, later in combinations(range(len(documents)), 2):
        similarity = len(grams[earlier] & grams[later]) / (len(grams[earlier] | grams[later]) or 1)
        assert not 0.55 < similarity < 0.93, "MinHash only estimates, so the inputs must be far from the threshold"
        if similarity >= 0.8 and documents[earlier] not in reasons:
            reasons[documents[later]] = "near_duplicate"
    return reasons


def _ngrams(text, size):
    words = re.findall(r"\w+", text.lower())
    return {tuple(words[start : start + size]) for start in range(len(words) - size + 1)}


def _messages(fields):
    """The role, text and weight of each."""
    if "conversations" in fields:
        return [(SHAREGPT_ROLES[own["from"]], own["value"], 1) for own in fields["conversations"]]
    return [(own["role"], own["content"], own.get("weight")) for own in fields["messages"]]


def _mapping(names):
    return names if isinstance(names, dict) else {name: name for name in names or ()}


def _lookup(fields, path):
    for name in path.split("."):
        fields = fields[name]
    return fields


def _fill(pattern, fields):
    """The text of a field or a pattern, and whether any of its fields has more than white space."""
    pattern = pattern if "{" in pattern else f"{{{pattern}}}"
    values = {name: fields[name] or "" for name in re.findall(r"{(\w+)}", pattern)}
    return pattern.format(**values), any(value.strip() for value in values.values())


def _text(pattern, fields):
    text, is_filled = _fill(pattern, fields)
    if not is_filled:
        raise Dropped("empty")
    return text


class Library:
    """A model file, in the library that defines its ids."""

    def __init__(self, path):
        if Path(path).suffix == ".json":
            import tokenizers

            self._json = tokenizers.Tokenizer.from_file(str(path)).compile()
            self.bos = self.eos = self.pad = self._json.token_to_id("<|endoftext|>")
        else:
            import sentencepiece

            self._json, self._spm = None, sentencepiece.SentencePieceProcessor(model_file=str(path))
            self.bos, self.eos, self.pad = self._spm.bos_id(), self._spm.eos_id(), self._spm.eos_id()

    def encode(self, text, special=False):
        if not self._json:
            return self._spm.encode(text)
        return list(self._json.encode(text, add_special_tokens=False, encode_special_tokens=not special).ids)

    def decode(self, ids, special):
        return self._json.decode(ids, skip_special_tokens=not special) if self._json else self._spm.decode(ids)
