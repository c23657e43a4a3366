"""A logger plugin that turns Snakemake's printed log into events. Snakemake still writes its own log file."""

import re
import sys
from collections.abc import Callable
from logging import INFO, WARNING, LogRecord
from typing import Any

from snakemake.jobs import GroupJob
from snakemake.logging import ColorizingTextHandler, DefaultFilter, DefaultFormatter, logger
from snakemake_interface_logger_plugins.base import LogHandlerBase
from snakemake_interface_logger_plugins.registry import LoggerPluginRegistry

from shardsmith.orchestration.display import EventListener, JobFailure
from shardsmith.orchestration.internals import wrap

NAME = "shardsmith"
_CHATTER = ("Assuming unrestricted shared filesystem", "Config file ")
_STOPPING = ("Terminating processes on user request", "Will exit after finishing currently running jobs")
_WORTH_SHOWING = ("Creating conda environment", "Pulling singularity image")
_WITHOUT_CAUSE = ("At least one job did not complete", "Exiting because a job execution failed")
_EXIT = re.compile(r"' (?:returned non-zero exit status (\d+)|died with <Signals\.\w+: (\d+)>)\.$", re.MULTILINE)
_BOILERPLATE = re.compile("sbatch call:|Detailed failure reason unavailable|For further error details")
_NO_TARGET = re.compile(r"No rule to produce (.*) \(if you use input functions")


class LogHandler(LogHandlerBase):  # type: ignore[misc]
    """Until a workflow starts, it prints as Snakemake would: --list-rules, --lint and their like never start one."""

    listener: EventListener
    writes_to_stream = has_filter = has_formatter = True
    writes_to_file = needs_rulegraph = False

    def __post_init__(self) -> None:
        settings = self.common_settings
        self._has_started = False
        self._statuses: dict[int | None, int] = {}
        self._plain = ColorizingTextHandler(settings.nocolor, sys.stdout if settings.stdout else sys.stderr)
        self._plain.setFormatter(DefaultFormatter())
        self._plain.addFilter(DefaultFilter(None, False, False, settings.dryrun, False))

    def emit(self, record: LogRecord) -> None:
        if getattr(record, "event", None) == "workflow_started":
            self._has_started = True
            self.listener.workflow_started()
        elif self._has_started:
            self._dispatch(record)
        elif not record.getMessage().startswith(_CHATTER):
            self._plain.handle(record)

    def close(self) -> None:
        """Called after Snakemake's last event, while its log file is still open."""
        self.listener.stop()
        super().close()

    def _dispatch(self, record: LogRecord) -> None:
        fields, text = record.__dict__, record.getMessage()
        match fields.get("event"):
            case "job_info":
                self.listener.job_started(fields["jobid"])
            case "job_finished":
                self.listener.job_finished(fields["job_id"])
            case "job_error":
                self._job_failed(fields["jobid"], fields["rule_msg"], fields["log"], record.thread)
            case "group_error":
                for job in fields["job_error_info"]:
                    self._job_failed(job["jobid"], fields.get("cause"), fields["aux_logs"], record.thread)
            case _ if record.levelno > WARNING:
                self._error(text, record.thread)
            case _ if record.levelno == WARNING or text.startswith(_WORTH_SHOWING):
                self.listener.message(text.strip())
            case None if text.startswith(_STOPPING):
                self.listener.interrupted()

    def _job_failed(self, number: int, message: str | None, logs: list[str], thread: int | None) -> None:
        message = message and " ".join(_BOILERPLATE.split(message)[0].split()).rstrip(".")
        self.listener.job_failed(number, JobFailure(self._statuses.pop(thread, None), message, list(logs)))

    def _error(self, text: str, thread: int | None) -> None:
        """Pass an error on, or note an exit status. The same thread next logs whose status that was."""
        if "CalledProcessError" in text and (match := _EXIT.search(text)):
            self._statuses[thread] = int(match[1] or 128 + int(match[2]))
        elif match := _NO_TARGET.search(text):
            cure = "For data, `shardsmith init` writes a config. One that does not end in .yaml needs --configfile"
            self.listener.error(f"No rule to produce {match[1]}: it is neither a config nor a target. {cure}.")
        elif not any(phrase in text for phrase in _WITHOUT_CAUSE):
            self.listener.error(text.strip())


def install(listener: EventListener) -> None:
    """Register the plugin in this process only, so that no other Snakemake on the machine pays for its import."""
    LogHandler.listener = listener
    registry = LoggerPluginRegistry()
    registry.register_plugin(registry.module_prefix + NAME, sys.modules[__name__])


def to_log_file(line: str) -> None:
    logger.log(INFO, line, extra={"event": "job_stderr"})


def _log_error_with_cause(original: Callable[..., None], group: Any, msg: str | None = None, **details: Any) -> None:
    """Keep what an executor says of a group job, such as why `sbatch` refused it. Snakemake would drop it."""
    original(group, msg, cause=msg, **details)


wrap(GroupJob, "log_error", _log_error_with_cause)
