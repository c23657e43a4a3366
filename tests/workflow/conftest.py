import pytest

import runs


@pytest.fixture(scope="session")
def model(tmp_path_factory):
    """Keeps all of a text, as Llama's does."""
    return runs.train(
        tmp_path_factory.mktemp("model") / "lossless.model",
        model_type="bpe",
        vocab_size=500,
        byte_fallback=True,
        normalization_rule_name="identity",
        remove_extra_whitespaces=False,
    )


@pytest.fixture(scope="session")
def lossy_model(tmp_path_factory):
    """The trainer's defaults, which drop line ends."""
    path = tmp_path_factory.mktemp("model") / "lossy.model"
    return runs.train(path, model_type="bpe", vocab_size=250, user_defined_symbols=["<|n|>", "<|endoftext|>"])
