"""The Snakemake logger plugin that takes the place of its job dump. Snakemake still writes its own log file."""

import sys
from logging import INFO, LogRecord
from typing import Any

from snakemake.jobs import GroupJob
from snakemake.logging import ColorizingTextHandler, DefaultFilter, DefaultFormatter, logger
from snakemake_interface_logger_plugins.base import LogHandlerBase
from snakemake_interface_logger_plugins.registry import LoggerPluginRegistry

from shardsmith.terminal.watch import Watch

NAME = "shardsmith"
_CHATTER = ("Assuming unrestricted shared filesystem", "Config file ")
_log_group_error = GroupJob.log_error


class LogHandler(LogHandlerBase):  # type: ignore[misc]
    """Until a workflow starts, it prints as Snakemake would: --list-rules, --lint and their like never start one."""

    watch: Watch
    writes_to_stream = has_filter = has_formatter = True
    writes_to_file = needs_rulegraph = False

    def __post_init__(self) -> None:
        settings = self.common_settings
        self._has_started = False
        self._plain = ColorizingTextHandler(settings.nocolor, sys.stdout if settings.stdout else sys.stderr)
        self._plain.setFormatter(DefaultFormatter())
        self._plain.addFilter(DefaultFilter(None, False, False, settings.dryrun, False))

    def emit(self, record: LogRecord) -> None:
        self._has_started |= getattr(record, "event", None) == "workflow_started"
        if self._has_started:
            self.watch.take(record)
        elif not record.getMessage().startswith(_CHATTER):
            self._plain.handle(record)

    def close(self) -> None:
        """Snakemake has handed over its last event, and its log file is still open."""
        self.watch.stop()
        super().close()


def install(colour: bool) -> Watch:
    """Registered here, not as a package of its own, so that no other Snakemake on the machine pays for its import."""
    LogHandler.watch = Watch(_to_log_file, colour)
    registry = LoggerPluginRegistry()
    registry.register_plugin(registry.module_prefix + NAME, sys.modules[__name__])
    GroupJob.log_error = _log_group_error_with_cause
    return LogHandler.watch


def _to_log_file(line: str) -> None:
    logger.log(INFO, line, extra={"event": "overheard"})


def _log_group_error_with_cause(group: Any, msg: str | None = None, **details: Any) -> None:
    """Snakemake drops what an executor says of a group job, such as why `sbatch` refused it."""
    _log_group_error(group, msg, cause=msg, **details)
