"""`chat`, `prompt` and `completion`: the stages that make fine-tuning examples.

`Conversations` or `Completions` takes the examples from the records, and gives each one text for dedup and the
filters. Around `Encode`, `Render` or `Join` then makes the text to tokenize, and `Mask` finds its trained tokens.
"""

from shardsmith.core.column_names import HIDDEN
from shardsmith.engine.rules import of_tasks

LAYOUT = of_tasks("layout", 1, 2.2)

EXAMPLE = f"{HIDDEN}example:"
"""The prefix of the columns that hold an example until its text is made."""
PACKED = f"{EXAMPLE}chat"
"""Each conversation's `Example`, in MessagePack."""
PROMPT = f"{EXAMPLE}prompt"
"""The prompt of an example that is no conversation."""
LABEL, NEEDS = f"{EXAMPLE}label", f"{EXAMPLE}needs"
"""Without a tokenizer: whether the answer is a good one, and what the example needs of the columns."""

RENDERED, SPANS, LITERALS = f"{HIDDEN}rendered:", f"{HIDDEN}spans:", f"{HIDDEN}literals:"
"""The prefixes of the columns that pass `Encode` for `Mask`: a text, the start and end of each stretch of it that is
trained, and the places at which a message spells a control token. Places are in bytes."""
CHOSEN, REJECTED = "chosen", "rejected"
"""The names of the two texts of a preference pair."""
