"""Fine-tuning examples that are read only to be compared with others, for `dedup: {against: …}`."""

import pyarrow as pa

from shardsmith.chat.layouts import LABELS
from shardsmith.core.column_names import TOKENS
from shardsmith.engine.records import Records
from shardsmith.steps.examples.content import Examples
from shardsmith.steps.examples.finding import ExampleFields, named_in_config


class ComparedExamples(Examples):
    """They need no template. Answers that are labelled bad count where a run stores them."""

    takes_bare_prompts = True

    def settle(self, records: Records, found: ExampleFields) -> bool:
        named, is_answered = named_in_config(records), TOKENS in found.completions
        labels = (column for column in records.schema if column.name.lower() in LABELS and column.name not in named)
        is_labelled = is_answered and any(pa.types.is_boolean(column.type) for column in labels)
        return is_labelled and not self.config.tokenizes
