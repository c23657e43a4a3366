"""The last step, which gathers the index and puts the data set in its place."""

from shardsmith.engine.rules import (
    Rule,
    declare,
    receipt,
)
from shardsmith.engine.rules import at_speed as at_speed
from shardsmith.engine.rules import memory_for_streaming as memory_for_streaming
from shardsmith.engine.rules import memory_for_words as memory_for_words
from shardsmith.engine.rules import of_files as of_files
from shardsmith.engine.rules import of_tasks as of_tasks

TOKENIZER = declare(Rule("tokenizer", 2, receipt("tokenizer"), None))
INDEX = declare(Rule("index", 3, {**receipt("index"), "page": "page/{id}.html"}, None))
