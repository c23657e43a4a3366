"""Runs one job, and turns its failure into a message."""

import json
import traceback

from shardsmith.core import serial
from shardsmith.core.errors import MEMORY_CURE, REFUSED, ShardsmithError, TransientError, describe
from shardsmith.engine import plugins, task_runner
from shardsmith.engine.job_context import JobContext
from shardsmith.engine.rules import RULES
from shardsmith.engine.specs import RunTasks, Work
from shardsmith.report import costs
from shardsmith.storage import outages


@plugins.explaining_errors()
def run(job: JobContext, spec: Work | RunTasks) -> None:
    if isinstance(spec, RunTasks):
        return task_runner.run(job, spec)
    job.checksums.require_inputs_of(spec)
    spec.run(job)
    if not (rule := RULES[job.rule]).has_receipt:
        job.checksums.record(list(map(job.file, rule.outputs)))


def main(text: bytes) -> int:
    costs.start_clock()
    message = json.loads(text)
    job = JobContext(message["rule"], message["name"], message["output"])
    outages.enter_job(job.say)
    try:
        plugins.load_unchanged(message.get("plugins", {}))
        run(job, serial.loads(text)["spec"])
    except TransientError as error:
        job.fail(str(error))
    except ShardsmithError as error:
        job.fail(str(error))
        return REFUSED
    except OSError as error:
        job.fail(describe(error, job.output))
    except MemoryError:
        work = job.name.partition(".")[2] or "its input"
        job.fail(f"A job of the rule {job.rule} ran out of memory on {work}. {MEMORY_CURE}")
    except KeyboardInterrupt:
        pass
    except Exception:
        job.fail(f"This is a fault in Shardsmith. Please report it.\n{traceback.format_exc()}")
    else:
        costs.record(job.path(costs.FOLDER), job.id, job.rule)
        return 0
    return 1
