"""The last step, which gathers the index and puts the data set in its place."""

from shardsmith.engine.rules import Rule, declare, receipt

TOKENIZER = declare(Rule("tokenizer", 2, receipt("tokenizer"), None))
INDEX = declare(Rule("index", 4, {**receipt("index"), "page": "page/{id}.html"}, None))
