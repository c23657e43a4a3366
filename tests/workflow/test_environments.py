"""Shardsmith beside the trainer's libraries, at its lowest declared versions, and with only NumPy and pyarrow."""

import re
import subprocess
import sys
from importlib.metadata import packages_distributions

import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

import environments
import runs
from runs import jsonl, texts, write

IMPORT = re.compile(r"^ *(?:import|from(?= [\w.]+ import )) (\w+)", re.MULTILINE)
BESIDE_THE_TRAINER = """
import json
import datasets, shardsmith, transformers, trl

documents = [json.loads(line)["text"] for line in open("data.jsonl")]
theirs, data = transformers.AutoTokenizer.from_pretrained("openai-community/gpt2"), shardsmith.open("results")
assert [data.decode(number) for number in range(len(data))] == documents
rows = datasets.load_dataset("parquet", data_dir="results/train/parquet", split="train", cache_dir="cache")
assert list(rows["input_ids"]) == [[*ids, theirs.eos_token_id] for ids in theirs(documents)["input_ids"]]

model = transformers.GPT2LMHeadModel(transformers.GPT2Config(n_embd=8, n_layer=1, n_head=1))
before = model.lm_head.weight.detach().clone()
settings = trl.SFTConfig("model", max_steps=1, use_cpu=True, bf16=False, report_to=[], save_strategy="no")
loss = trl.SFTTrainer(model, settings, train_dataset=rows, processing_class=theirs).train().training_loss
assert 10 < loss < 12 and not model.lm_head.weight.equal(before), loss
"""


def run_tests(python, *arguments):
    runs.command(runs.ROOT, [python, "-m", "pytest", "-q", "-x", "-p", "no:cacheprovider", *arguments])


def test_beside_transformers_datasets_and_trl(tmp_path):
    python = environments.python("trainer", tmp_path)
    runs.command(tmp_path, [sys.executable, "-m", "pip", "--python", python, "check"])
    write(tmp_path / "data.jsonl", jsonl(texts(50)))
    config = {"input": "data.jsonl", "tokenizer": "openai-community/gpt2", "columns": ["input_ids"]}
    runs.configure(tmp_path, {**config, "formats": ["parquet"]})
    assert "slower" not in runs.command(tmp_path, [python.with_name("shardsmith"), "run", "mine.yaml"]).text
    runs.command(tmp_path, [python, "-c", BESIDE_THE_TRAINER])


def test_tokenizers_in_the_trainers_environment(tmp_path):
    modules = "huggingface_reference", "model_folders", "word_cache"
    run_tests(environments.python("trainer", tmp_path), *(f"tests/huggingface/test_{name}.py" for name in modules))


def test_the_lowest_versions_give_the_golden_results(tmp_path):
    """The run that trains a unigram model is left out, as that model depends on the version of sentencepiece."""
    chosen = "every-input or every-format or byte-level or pad or records or images"
    run_tests(
        environments.python("lowest", tmp_path), "tests/golden/test_golden.py", "-k", f"({chosen}) and not best-fit"
    )


def test_the_lowest_versions_choose_and_shape_records(tmp_path):
    modules = (f"tests/stages/test_{name}.py" for name in ("where", "columns", "transform"))
    run_tests(environments.python("lowest", tmp_path), *modules, "-k", "not repair")


def test_the_lowest_tiktoken_gives_the_same_ids(tmp_path):
    run_tests(environments.python("lowest", tmp_path), "tests/ranks/test_rank_files.py")


def test_local_npz_is_read_after_an_install_without_dependencies(tmp_path):
    environments.uv("venv", "--python", sys.executable, tmp_path / "venv")
    python = tmp_path / "venv/bin/python"
    environments.uv("pip", "install", "--python", python, "numpy", "pyarrow")
    environments.pip_install(tmp_path / "venv", "--no-deps", environments.copy_of_checkout(tmp_path / "checkout"))
    script = """
import shardsmith, sys
data = shardsmith.open(sys.argv[1], format="npz")
print(len(list(data)), len(list(data.stream())), len(list(data.windows(4, 2, steps=3))), shardsmith.__file__)
"""
    *counts, file = subprocess.check_output([python, "-c", script, runs.ROOT / "tests/stored/1/tokens"]).split()
    assert counts == [b"12", b"12", b"3"] and file.startswith(bytes(tmp_path / "venv"))


def conda_requirements():
    *_, pip = yaml.safe_load((runs.ROOT / "envs/shardsmith.yaml").read_text())["dependencies"]
    return [Requirement(line) for line in pip["pip"]]


def test_the_conda_environment_has_the_projects_bounds():
    extras = [Requirement(line) for lines in environments.PROJECT["optional-dependencies"].values() for line in lines]
    assert set(conda_requirements()) <= {*environments.DEPENDENCIES, *extras}


def test_the_conda_environment_has_every_library_that_a_job_can_import():
    """Jobs load modules by name, so all of them count but those of the two layers that lie above `job.py`."""
    listed = {canonicalize_name(own.name) for own in conda_requirements()}
    listed |= {"urllib3", "markupsafe"}  # botocore and Jinja bring them.
    listed |= {"torch", "torchtune"}  # Only a trainer's own process imports them.
    package, makers, missing = runs.ROOT / "scripts/shardsmith", packages_distributions(), {}
    for path in package.rglob("*.py*"):
        if path.suffix in (".py", ".pyx") and path.relative_to(package).parts[0] not in ("cli", "orchestration"):
            for module in set(IMPORT.findall(path.read_text())) - {*sys.stdlib_module_names, "shardsmith"}:
                if listed.isdisjoint(map(canonicalize_name, makers.get(module, [module]))):
                    missing[module] = path.name
    assert not missing
