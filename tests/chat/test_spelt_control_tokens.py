"""A control token that a message spells costs no more in a long conversation than in a short one."""

import pytest
from chat_cases import WITH_TOOLS, chat, model, template, trained
from stage_runs import build, put, records

import runs
from shardsmith.tokenizers.extended import ExtendedSentencePiece
from shardsmith.tokenizers.library import Library

TAGGED = """{% for message in messages %}{{ message.role }}: {% if message.role == "user" %}{{ message.content }}
{% else %}{% generation %}{{ message.content }}</s>{% endgeneration %}{% endif %}{% endfor %}"""


@pytest.fixture(params=["byte-level", "metaspace", "sentencepiece"])
def tuning(request, tmp_path):
    """A config, and a control token of its tokenizer."""
    if request.param == "byte-level":
        return {"tokenizer": model(), "chat": template(WITH_TOOLS)}, "<|im_end|>"
    if request.param == "metaspace":
        return {"tokenizer": "google-t5/t5-small", "chat": template(TAGGED)}, "</s>"
    runs.write(
        tmp_path / "model/tokenizer_config.json",
        b'{"added_tokens_decoder": {"2": {"content": "</s>", "special": true}}}',
    )
    runs.train(tmp_path / "model/tokenizer.model", model_type="bpe", vocab_size=500, byte_fallback=True)
    return {"tokenizer": "model", "chat": template(TAGGED)}, "</s>"


def test_the_library_encodes_little_of_a_long_conversation(tuning, monkeypatch):
    config, token = tuning
    texts = runs.texts(4000)
    texts[1001] = f"The token {token} ends a turn."
    put("data/a.jsonl", [chat("Hi", "Hello"), chat(*texts), chat(f"{token}?", f"It is {token}")])
    encoded = []

    def counted(encode):
        def counting(self, given):
            encoded.append(sum(map(len, given)) if isinstance(given, list) else len(given.values))
            assert sum(encoded) < 200_000, "the library is given more than samples"
            return encode(self, given)

        return counting

    with monkeypatch.context() as patch:
        for kind in *Library.__subclasses__(), ExtendedSentencePiece:
            patch.setattr(kind, "encode", counted(kind.encode))
        build(**config)
    quick, answers = records(), trained()
    assert [len(own) for own in answers] == [1, 2000, 1]
    # T5 has no piece for <.
    spelt = texts[1001].replace("<", "⁇") if config["tokenizer"] == "google-t5/t5-small" else texts[1001]
    assert answers[1][500].replace(" ", "") == spelt.replace(" ", "") + token
    build(**config, engine="reference")
    assert records() == quick


@pytest.mark.parametrize("engine", ["auto", "reference"])
def test_a_control_token_that_is_also_a_unigram_piece_stays_text(engine):
    put(
        "data/a.jsonl", [chat("What is </s> or <pad> for?", "A </s> ends it"), chat(*["An </s> ends a text."] * 16_000)]
    )
    build(tokenizer="google/flan-t5-small", chat=template(TAGGED), engine=engine)
    short, long = (own["input_ids"] for own in records())
    assert (short.count(1), short[-1], short.count(0), long.count(1)) == (1, 1, 0, 8_000)
    assert "/s>" in trained()[0][0].removesuffix("</s>")
