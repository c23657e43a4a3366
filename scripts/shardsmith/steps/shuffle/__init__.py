"""The step `shuffle`."""

from shardsmith.engine.rules import Rule as Rule
from shardsmith.engine.rules import at_speed as at_speed
from shardsmith.engine.rules import declare as declare
from shardsmith.engine.rules import memory_for_streaming as memory_for_streaming
from shardsmith.engine.rules import memory_for_words as memory_for_words
from shardsmith.engine.rules import of_files as of_files
from shardsmith.engine.rules import of_tasks
from shardsmith.engine.rules import receipt as receipt

SHUFFLE = of_tasks("shuffle", 3, 10)
