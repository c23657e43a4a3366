"""The report's warnings about fine-tuning examples."""

from collections.abc import Iterator

from shardsmith.core.wording import counted
from shardsmith.engine.metrics import UNUSED
from shardsmith.report.report import Report
from shardsmith.report.summary import Summary


def add_to(report: Report) -> None:
    report.warn(*_warnings(report.summary))


def _warnings(summary: Summary) -> Iterator[str]:
    config = summary.config
    if count := summary.total_of("other", "control_tokens"):
        fate = "became that token" if config["parse_special_tokens"] else "stays plain text"
        yield f"In {counted(count, 'conversation')}, a message spells a control token. It {fate}."
    if count := summary.total_of("other", "straddling"):
        sections = config, *config["input"]
        has_prompt = any(section.get("prompt") and not section.get("chat", config["chat"]) for section in sections)
        cure = " To avoid that, end the prompt with a line end rather than a space." * has_prompt
        yield f"In {counted(count, 'example')}, a token spans the start of the answer, and is trained.{cure}"
    if count := summary.total_of("other", "context_turns"):
        yield (
            f"{counted(count, 'turn')} in `messages` must not be trained, and have `weight: 0`, which TRL ignores. "
            "For such a trainer, set `tokenizer`, or `columns: [prompt, completion]` to train each last answer."
        )
    counts = (name for totals in summary.manifest["splits"].values() for name in totals["other"])
    if unused := sorted({name.removeprefix(UNUSED) for name in counts if name.startswith(UNUSED)}):
        yield f"These fields are not used: {', '.join(unused)}. To store a record's field, name it in `keep`."
