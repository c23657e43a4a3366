"""The step `decontaminate`, which drops the training documents that hold items of test sets."""

from shardsmith.engine.rules import Rule as Rule
from shardsmith.engine.rules import at_speed as at_speed
from shardsmith.engine.rules import declare as declare
from shardsmith.engine.rules import memory_for_streaming as memory_for_streaming
from shardsmith.engine.rules import memory_for_words as memory_for_words
from shardsmith.engine.rules import of_files as of_files
from shardsmith.engine.rules import of_tasks
from shardsmith.engine.rules import receipt as receipt

TEST_ITEMS = of_tasks("test_items", 2, 1)
SCREEN = of_tasks("screen", 2, 10)
