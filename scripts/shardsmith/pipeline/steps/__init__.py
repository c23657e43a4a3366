"""What each rule runs: a module per step, with a function `run(job, spec)`. A job imports its own step only."""

import traceback
from importlib import import_module

from shardsmith.core import serial
from shardsmith.core.errors import MEMORY_CURE, REFUSED, ShardsmithError, TransientError, describe
from shardsmith.pipeline.context import JobContext
from shardsmith.pipeline.rules import STEPS
from shardsmith.report import costs
from shardsmith.storage import outages


def run(job: JobContext, spec: object) -> None:
    step = STEPS[job.step]
    if step.module != "tasks":  # Of those, only the ones that have to run are checked.
        job.checksums.require_inputs_of(spec)
    import_module(f"{__name__}.{step.module}").run(job, spec)
    if not step.has_receipt:
        job.checksums.record(list(map(job.file, step.outputs)))


def main(text: bytes) -> int:
    costs.start_clock()
    message = serial.loads(text)
    job = JobContext(message["step"], message["name"], message["output"])
    outages.enter_job(job.say)
    try:
        run(job, message["spec"])
    except TransientError as error:
        job.fail(str(error))
    except ShardsmithError as error:
        job.fail(str(error))
        return REFUSED
    except OSError as error:
        job.fail(describe(error, job.output))
    except MemoryError:
        work = job.name.partition(".")[2] or "its input"
        job.fail(f"A job of the step {job.step} ran out of memory on {work}. {MEMORY_CURE}")
    except KeyboardInterrupt:
        pass
    except Exception:
        job.fail(f"This is a fault in Shardsmith. Please report it.\n{traceback.format_exc()}")
    else:
        costs.record(job.path(costs.FOLDER), job.id, job.step)
        return 0
    return 1
