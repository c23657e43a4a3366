"""Published files as targets. Snakemake must never delete them."""

import base64
import json

import runs
from runs import jsonl, texts, write

CONFIG = {"input": "a.jsonl", "tokenizer": "none", "formats": ["parquet"]}
FAILING_INDEX = """
module shards:
    snakefile: {snakefile!r}
    config: {config!r}

use rule * from shards

use rule index from shards with:
    params: command="false"
"""


def test_snakemake_leaves_the_manifest_when_the_index_job_fails(tmp_path):
    write(tmp_path / "a.jsonl", jsonl(texts(20)))
    assert runs.run(tmp_path, CONFIG, "results/manifest.json").jobs == {"pack": 1, "index": 1}
    before = runs.digests(tmp_path / "results")

    # A killed run of the first release, which declared the manifest as an output, left this marker.
    marker = tmp_path / ".snakemake/incomplete" / base64.urlsafe_b64encode(b"results/manifest.json").decode()
    write(marker, json.dumps({"external_jobid": None}).encode())
    host = FAILING_INDEX.format(snakefile=str(runs.ROOT / "workflow/Snakefile"), config=CONFIG)
    (tmp_path / "Snakefile").write_text(host)
    snakemake = [str(runs.BIN / "snakemake"), "results/manifest.json", "-j", "2", "--forceall", "--rerun-incomplete"]
    assert "Error in rule index" in runs.command(tmp_path, snakemake, ok=False).text
    assert runs.digests(tmp_path / "results") == before
