"""The step `decontaminate`, which drops the training documents that hold items of test sets."""

from shardsmith.engine.rules import of_tasks

TEST_ITEMS = of_tasks("test_items", 2, 1)
SCREEN = of_tasks("screen", 2, 10)
