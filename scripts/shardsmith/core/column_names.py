"""The columns that we add to blocks, which never reach a shard. Cheap to import."""

HIDDEN = "shardsmith:"

ORIGIN = f"{HIDDEN}origin"
"""The record's number as it was read from its part. The part's `Origins` turn that into a file and a line.

It stays with the record whatever is dropped or reordered, so verdicts name records by it. A packed row has a list of
them, one for each of its segments.
"""
SEGMENTS = f"{HIDDEN}segments"
"""In a packed row, the number of tokens in each segment."""
PART = f"{HIDDEN}part"
"""After a shuffle, which of its inputs the record is from."""
FIRST, LAST = f"{HIDDEN}first", f"{HIDDEN}last"
"""Whether the record starts and ends a document. Only blocks that may hold pieces of a large document have them."""

TEXT, IDS = f"{HIDDEN}text:", f"{HIDDEN}ids:"
"""The prefixes of the columns of text to tokenize, and of the ids that it becomes. The token column's name follows."""
SETTING = f"{HIDDEN}setting"
"""A conversation's system prompt and tools, where its text is that of its turns alone."""
ANSWER = f"{HIDDEN}answer"
"""For `dedup: near`, an example's last answer, or both answers of a preference pair. It is also within the text."""
IS_GOOD = f"{HIDDEN}is_good"
"""For `dedup: near`, the label of an example's answer, where bad answers are stored too."""

AS_JSON = f"{HIDDEN}json:"
"""The prefix of the columns in which the readers give a field as JSON, exactly as each record has it."""

FIELD_NAMES = f"{HIDDEN}names"
"""A field that readers add if it is asked for: the list of a JSON record's filled fields, or of a table's columns."""

TOKENS = "tokens"
"""The name of the token column where there is only one text."""
MASK = f"{HIDDEN}mask"
"""A large list of `int8` beside the ids of `TOKENS`, with 1 for each token that is trained.

Only fine-tuning examples have it, and packing cuts them only under `concat`. Without it, every token is trained.
"""
PAIR = "prompt_ids", "chosen_ids", "rejected_ids"
"""The token columns of a preference pair."""

SENTENCES = "first", "second"
"""The names of the two texts of a sentence pair, until their ids are joined."""
TYPE_IDS, SENTENCE_NUMBERS = f"{HIDDEN}type_ids", f"{HIDDEN}sentence_numbers"
"""Large lists of `int8` beside the ids of a sentence pair: each token's type, and 1 or 2 for the text that it is from.

The special tokens around the texts have the number 0.
"""
