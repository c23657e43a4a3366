"""The manual's links lead somewhere, and the config that starts each task's page runs as it stands."""

import json
import re

import pytest
import yaml
from curation_cases import prose
from layout_cases import png, put, tar
from stage_runs import build

import runs
import shardsmith

PAGES = [runs.ROOT / "README.md", runs.ROOT / "config/README.md", *sorted((runs.ROOT / "docs").glob("*.md"))]
CHAT = {"messages": [{"role": "user", "content": "When?"}, {"role": "assistant", "content": "At nine."}]}
TEXT = {"a.jsonl": runs.jsonl(map(prose, range(200)))}
DATA = {
    "pretraining": TEXT,
    "curation": {"web/a.jsonl": TEXT["a.jsonl"], "evals/a.jsonl": json.dumps({"question": prose(0)})},
    "fine-tuning": {"chats.jsonl": json.dumps(CHAT)},
    "records": {"pictures.tar": tar({"train/cat/1.png": png(1), "train/dog/1.png": png(2)})},
    "tokenizers": TEXT,
    "training": TEXT,
    "cluster": TEXT,
}


def anchors(page):
    headings = re.findall(r"^#+ (.*)", re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_has_its_file_and_heading():
    broken = []
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert broken == []


@pytest.mark.parametrize("name", DATA)
def test_a_task_page_starts_with_a_config_that_works(name):
    config = yaml.safe_load(re.match(r"# .*\n\n```yaml\n([^`]*)", (runs.ROOT / f"docs/{name}.md").read_text())[1])
    if name == "training":
        config["tokenizer"]["vocab_size"] = 350  # The corpus here is tiny.
    put(DATA[name])
    build(**config)
    assert len(shardsmith.open("results")) > 0
