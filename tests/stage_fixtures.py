"""Fixtures that the tests of stages, curation and chats share."""

import pytest

import runs


@pytest.fixture(scope="session")
def model(tmp_path_factory):
    """Keeps all of a text."""
    options = {"byte_fallback": True, "normalization_rule_name": "identity", "remove_extra_whitespaces": False}
    return runs.train(tmp_path_factory.mktemp("model") / "sp.model", model_type="bpe", vocab_size=500, **options)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
