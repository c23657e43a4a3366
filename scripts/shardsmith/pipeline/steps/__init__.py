"""What each rule runs: a module per step, with a function `run(job)`. A job imports its own step only."""

import json
import sys
import traceback
from importlib import import_module

from shardsmith.core.errors import ShardsmithError, TransientError, describe
from shardsmith.job import REFUSED
from shardsmith.pipeline.steps.context import Context
from shardsmith.report import costs
from shardsmith.storage import outages


def main() -> int:
    message = json.load(sys.stdin)
    job = Context(message["step"], message["id"], message["output"], message["spec"])
    outages.enter_job(job.say)
    try:
        import_module(f"{__name__}.{job.step}").run(job)
    except TransientError as error:
        job.fail(str(error))
    except ShardsmithError as error:
        job.fail(str(error))
        return REFUSED
    except OSError as error:
        job.fail(describe(error, job.output))
    except MemoryError:
        job.fail(f"A job of the step {job.step} ran out of memory. Lower `shard_size`, or run fewer jobs at once.")
    except KeyboardInterrupt:
        pass
    except Exception:
        job.fail(f"This is a fault in Shardsmith. Please report it.\n{traceback.format_exc()}")
    else:
        costs.record(job.path(costs.FOLDER), job.id, job.step)
        return 0
    return 1
