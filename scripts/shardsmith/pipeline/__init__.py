"""The config, the list of steps that it stands for, the loop that plans them, and the start of a job."""

import shardsmith.steps  # noqa: F401, because it declares the rules
