"""A name on the hub gives the model's own ids, or an error; never another tokenizer."""

import json
import time

import fasttext_cases
import pytest
from hf_cases import BERT, GPT2, SMOLLM2, added, encode, small_bpe
from huggingface_hub import constants
from model_hub import REPOSITORY, ModelHub
from stage_runs import build, failure, put, records

from rank_cases import EOS, named, rank_file, tekken
from shardsmith import Tokenizer, tokenizers
from shardsmith.core.errors import InputError, TransientError
from shardsmith.tokenizers import hub
from shardsmith.tokenizers.locate import OnHub

MODEL = json.dumps(small_bpe(added_tokens=[added("<|endoftext|>", special=True), added("<end>", special=True)]))
FILES = {"tokenizer.json": MODEL.encode(), "tokenizer_config.json": b'{"eos_token": "<end>"}'}
END = 258


@pytest.mark.parametrize(
    ("name", "file", "ids", "eos", "prefix"),
    [
        ("FacebookAI/xlm-roberta-base", "tokenizer.json", [35378, 8999, 5], 2, [0]),
        ("google-t5/t5-small", "spiece.model", [8774, 296, 5], 1, []),
        (GPT2, "tokenizer.json", [15496, 995, 13], 50256, []),
        (BERT, "tokenizer.json", [7592, 2088, 1012], 102, [101]),
        (SMOLLM2, "tokenizer.json", [19556, 905, 30], 2, []),
    ],
)
def test_real_models(name, file, ids, eos, prefix):
    fetched = hub.fetch(OnHub(name, None))
    tokenizer = tokenizers.load(fetched.model)
    assert (fetched.file, encode(tokenizer, ["Hello world."])) == (file, [ids])
    assert (tokenizer.own_ids()["eos"], tokenizer.prefix_ids()) == (eos, prefix)
    assert {path.parent.name for path in fetched.model.files().values()} == {fetched.revision}


def test_a_sentencepiece_file_that_is_named_outright_stands_alone():
    model = hub.fetch(OnHub("FacebookAI/xlm-roberta-base", "sentencepiece.bpe.model")).model
    assert model.side_files == ()
    assert encode(tokenizers.load(model), ["Hello world."]) == [[35377, 8998, 4]]


def test_t5s_sentinels_are_parsed_as_in_its_json():
    models = (hub.fetch(OnHub("google-t5/t5-small", file)).model for file in (None, "tokenizer.json"))
    ours, theirs = (tokenizers.load(model, parse_special_tokens=True) for model in models)
    texts = ["The <extra_id_0> walks in <extra_id_1> park</s>"]
    assert encode(ours, texts) == encode(ours.kernel(4), texts) == [[37, 32099, 10681, 16, 32098, 2447, 1]]
    assert ours.vocab_size == theirs.vocab_size == 32100


@pytest.fixture
def server(tmp_path, monkeypatch):
    server = ModelHub()
    server.commit(FILES)
    template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, server.endpoint)
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
    monkeypatch.setattr(constants, "ENDPOINT", server.endpoint)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
    monkeypatch.setattr(time, "sleep", lambda seconds: None)  # The client pauses between its attempts.
    yield server
    server.stop()


def eos(file=None):
    return tokenizers.load(hub.fetch(OnHub(REPOSITORY, file)).model).own_ids()["eos"]


@pytest.mark.parametrize("fault", [429, 500, 503, "drop"])
@pytest.mark.parametrize("file", ["tokenizer.json", "tokenizer_config.json", "spiece.model"])
def test_a_passing_fault_is_an_error_and_leaves_no_trace(server, file, fault):
    server.faults[file] = fault
    why = "cannot be reached" if fault == "drop" else f"answers {fault}"
    with pytest.raises(TransientError, match=f"asking the hub for {file} failed .*{why}"):
        eos()
    server.faults.clear()
    assert eos() == END


def test_a_timeout_is_an_error(server, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_ETAG_TIMEOUT", 1)
    monkeypatch.setattr("huggingface_hub.file_download._ETAG_RETRY_TIMEOUT", 0.05, raising=False)
    server.faults["tokenizer_config.json"] = "stall"
    with pytest.raises(TransientError, match=r"tokenizer_config\.json failed .*timed out"):
        eos("tokenizer.json")


def test_all_files_are_of_one_commit(server):
    first = server.main
    server.after_download = lambda: server.commit(FILES | {"tokenizer_config.json": b'{"eos_token": "a"}'})
    fetched = hub.fetch(OnHub(REPOSITORY, None))
    assert fetched.revision == first != server.main
    assert tokenizers.load(fetched.model).own_ids()["eos"] == END


def test_a_model_that_the_client_has_cached_outlasts_an_outage(server):
    assert eos() == END
    server.faults = dict.fromkeys([*hub.MODEL_FILES, *hub.SIDE_FILES, "config.json"], 503)
    assert eos() == END


def test_offline_the_cache_must_have_the_decisive_files(server, monkeypatch):
    server.is_mirror = True
    assert eos() == END
    config = hub.fetch(OnHub(REPOSITORY, None)).model.side_files[0]
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    server.faults = dict.fromkeys([*hub.MODEL_FILES, *hub.SIDE_FILES], 503)
    assert eos() == END
    config.unlink()
    with pytest.raises(InputError, match=r"cache lacks tokenizer_config\.json"):
        eos()


def test_a_model_that_is_not_there(server):
    with pytest.raises(InputError, match=r"answers 401.*HF_TOKEN"):
        hub.fetch(OnHub("owner/other", None))
    server.commit({"README.md": b"No tokenizer."})
    with pytest.raises(InputError, match=r"none of tokenizer\.json"):
        eos()


def test_a_tekken_file_comes_before_a_json_and_takes_its_roles(server):
    server.commit({"tekken.json": tekken()})
    assert eos() == eos("tekken.json") == 2
    roles = {"added_tokens_decoder": {25: added("<end>", special=True)}, "eos_token": "<end>"}
    files = {"tokenizer.json": json.dumps(small_bpe()).encode(), "tokenizer_config.json": json.dumps(roles).encode()}
    server.commit({"tekken.json": tekken(), **files})
    assert (hub.fetch(OnHub(REPOSITORY, None)).file, eos(), eos("tekken.json")) == ("tekken.json", 25, 2)


def test_a_vocabulary_is_taken_with_its_merges_and_its_models_type(server):
    vocab = small_bpe()["model"]["vocab"] | {"<s>": 257, "</s>": 258}
    files = {"vocab.json": json.dumps(vocab).encode(), "merges.txt": b"#version: 0.2\na b\n"}
    server.commit(files | {"config.json": b'{"model_type": "roberta"}'})
    tokenizer = tokenizers.load(hub.fetch(OnHub(REPOSITORY, None)).model)
    assert (encode(tokenizer, ["ab"]), tokenizer.prefix_ids(), tokenizer.own_ids()["eos"]) == ([[256]], [257], 258)


def test_a_rank_file_is_taken_with_its_settings(server, tmp_path):
    Tokenizer(named(rank_file(tmp_path / "ranks"))).save(tmp_path / "saved")
    server.commit({path.name: path.read_bytes() for path in (tmp_path / "saved").iterdir()})
    assert eos() == EOS


def test_a_classifier_is_fetched_by_its_job(server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path = fasttext_cases.train(tmp_path / "lid.bin")
    server.commit({"v1/lid.bin": path.read_bytes()})
    put("data/a.jsonl", [{"text": "die Fähre"}])

    def config(file, label):
        return {"tokenizer": "none", "steps": [{"score": {"model": f"{REPOSITORY}/{file}", "label": label}}]}

    assert "Check the spelling of `model`" in failure(**config("lid.bin", "deu_Latn"))
    assert "Did you mean `deu_Latn`?" in failure(**config("v1/lid.bin", "deu"))
    assert "prepare_classifier" not in build(**config("v1/lid.bin", "deu_Latn"))
    expected = fasttext_cases.theirs(path, ["deu_Latn"], ["die Fähre"]).item()
    assert records()[0]["score"] == pytest.approx(expected, abs=0.001)
