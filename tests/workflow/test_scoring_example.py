"""examples/score_with_onnx, with the model from the hub."""

import shutil

import pytest

import runs
import shardsmith

SCIENCE = [
    "Cells turn sugar and oxygen into energy, and this chapter on biology explains the chemistry of it.",
    "In physics, a force changes the momentum of a body.",
]
OTHERS = ["Buy cheap shoes now, with free shipping!", "The ferry leaves at nine, and returns by dusk."]
WATCHING = """

class Scorer(Scorer):
    def __call__(self, batch):
        threads = [os.environ[f"{library}_NUM_THREADS"] for library in ("OMP", "OPENBLAS")]
        with open("seen", "a") as file:
            file.writelines(f"{' '.join(threads)} {text}\\n" for text in batch["text"].to_pylist())
        return super().__call__(batch)
"""


def test_it_scores_each_distinct_page_once_whatever_the_cut_and_the_resources(tmp_path, model):
    def run(*edits):
        text = (runs.ROOT / "examples/score_with_onnx/config.yaml").read_text()
        for old, new in edits:
            assert old in text
            text = text.replace(old, new)
        (tmp_path / "mine.yaml").write_text(text)
        jobs = runs.run(tmp_path, None, "--config", f"tokenizer={model}").jobs
        data = shardsmith.open(tmp_path / "results")
        return jobs, [record["score"] for record in data], data.manifest["splits"]["train"]["dropped"]

    shutil.copy(runs.ROOT / "examples/score_with_onnx/score.py", tmp_path)
    with (tmp_path / "score.py").open("a") as file:
        file.write(WATCHING)
    runs.write(tmp_path / "data/a.jsonl", runs.jsonl([*SCIENCE, *OTHERS, *SCIENCE, *OTHERS]))

    jobs, scores, dropped = run(("mem_mb: 2000", "threads: 2"))
    assert jobs["transform"] == 1 and len(scores) == 2 and (dropped["duplicate"], dropped["where"]) == (4, 2)
    jobs, every, _ = run(("score > 0.1", "score > -1"))
    assert "transform" not in jobs and every[:2] == pytest.approx(scores) and max(every[2:]) < 0.1 < min(scores)
    assert (tmp_path / "seen").read_text().splitlines() == [f"2 2 {text}" for text in SCIENCE + OTHERS]
