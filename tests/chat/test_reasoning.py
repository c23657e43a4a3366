"""Each turn is trained once, in the context that the model will see, and templates get their variables."""

import json
import shutil
from pathlib import Path

import pytest
from chat_cases import END, WITH_TOOLS, chat, model, template, trained
from stage_runs import build, lines, put, records, refusal, texts, totals

import environments
import runs
import shardsmith
from shardsmith.chat.messages import parse
from shardsmith.chat.renderer import Renderer
from shardsmith.chat.sandbox import Template
from shardsmith.sources.faults import RecordError


@pytest.fixture
def stock():
    """Gives the setting for a template of trl's."""
    folder = environments.libraries("trainer") / "trl/chat_templates"
    return lambda name, **others: {"template": str(folder / f"{name}.jinja"), **others}


def reasoned(name, turns=3, padding=""):
    record = chat(*(f"{kind} {name}{turn}." for turn in range(turns) for kind in ("Question", "Answer")))
    for turn, message in enumerate(record["messages"][1::2]):
        message["reasoning_content"] = f"Thought {name}{turn}." + padding * (turn == 0)
    return record


@pytest.mark.parametrize("name", ["qwen3", "gptoss"])
def test_each_turn_is_trained_once_with_its_reasoning(stock, name):
    put("data/a.jsonl", [reasoned("a"), reasoned("b", 1)])
    build(tokenizer=model(), chat=stock(name))
    for (own,), text, turn in zip(trained(), texts(), ["a0", "a1", "a2", "b0"], strict=True):
        assert f"Thought {turn}." in own and f"Answer {turn}." in own and "Question" not in own
        assert text.count("Thought") == 1 and text.count("Answer") == int(turn[1]) + 1
    assert totals() == (2, 2, {}) and lines() == [[1], [1], [1], [2]]
    assert runs.manifest(Path("results"))["splits"]["train"]["other"]["further_examples"] == 2


def test_every_stock_template_trains_each_turn_once_as_it_renders_it_last():
    messages, split = reasoned("a")["messages"], []
    messages = parse(json.dumps([{"role": "system", "content": "Be brief."}, *messages]), "messages")
    for path in sorted(environments.libraries("trainer").glob("trl/chat_templates/*.jinja")):
        tokens = {"bos_token": "<s>", "eos_token": "</s>"}
        renderer = Renderer(Template(path.read_text(), path.name, tokens, "2025-01-01"), {}, "assistant", str)
        turns = messages
        try:
            renderer.render(turns, None)
        except RecordError:
            turns = messages[1:]  # It has no place for a system prompt.
        found = renderer.examples(turns, None, True, None)
        for end in range(len(turns) - 4, len(turns) + 1, 2):
            as_last, answer = renderer.render(turns[:end], None), turns[end - 1]["content"].encode()
            (text,) = (own.text for own in found for start, stop in own.spans if answer in own.text[start:stop])
            assert text.startswith(as_last.text[: as_last.spans[-1][1]]), path.name
        split += [path.stem] * (len(found) > 1)
    assert {"qwen3", "gptoss"} <= set(split) and {"llama3", "qwen2_5"}.isdisjoint(split)


def test_turns_that_render_alike_share_an_example(stock):
    call = {"type": "function", "function": {"name": "tide", "arguments": {"port": "Hull"}}}
    record = reasoned("a", 2)
    record["messages"][3:3] = [
        {"role": "assistant", "content": "", "reasoning_content": "Look it up.", "tool_calls": [call]},
        {"role": "tool", "content": "14:05"},
    ]
    put("data/a.jsonl", [record])
    build(tokenizer=model(), chat=stock("qwen3"))
    (first,), (calling, last) = trained()
    assert "Thought a0" in first and "Look it up." in calling and "Thought a1" in last
    build(tokenizer=model(), chat=stock("qwen2_5"))
    assert len(records()) == 1 and len(trained()[0]) == 3


def test_turns_that_are_not_trained_get_no_example(stock):
    record = reasoned("a")
    record["messages"][3]["weight"] = 0
    put("data/a.jsonl", [record])
    build(tokenizer=model(), chat=stock("qwen3"))
    assert [own.count("a1") for (own,) in trained()] == [0, 0]
    build(tokenizer=model(), chat=stock("qwen3", train_on="last"))
    assert len(records()) == 1


def test_the_examples_of_a_conversation_stay_on_one_side_and_the_accounts_add_up(stock):
    rows = [reasoned(f"c{number}-", padding=" long" * 300 * (number % 2)) for number in range(40)]
    put("data/a.jsonl", [*rows, rows[0], chat("Hi " * 300, "A", "B", "C")])
    build(tokenizer=model(), chat=stock("qwen3"), max_length=200, dedup=True, validation=0.3, shuffle=True)
    train, held_out = ([line for (line,) in lines(split)] for split in ("train", "validation"))
    assert held_out and set(train).isdisjoint(held_out) and len(train + held_out) == 100
    assert (totals()[1], totals("validation")[1]) == (len(set(train)), len(set(held_out)))
    assert totals()[0] + totals("validation")[0] == 42 and totals()[2]["overlong"] == 1
    Path("results").rename("examples")
    assert "Set it where that data set is made" in refusal(input="examples", validation=0.1)


def test_variables_come_from_the_record_and_then_from_the_config(stock, capsys):
    rows = [chat("Hi", "Hello", chat_template_kwargs={"reasoning_effort": "high", "tone": "dry"}), chat("Hi", "Hello")]
    put("data/a.jsonl", rows)
    assert "has no variable `efort`" in refusal(tokenizer=model(), chat=stock("gptoss") | {"with": {"efort": "low"}})
    build(tokenizer=model(), chat=stock("gptoss") | {"with": {"reasoning_effort": "low"}})
    assert "Reasoning: high" in texts()[0] and "Reasoning: low" in texts()[1]
    assert "not used: tone." in capsys.readouterr().err
    assert runs.manifest(Path("results"))["config"]["chat"]["with"] == {"reasoning_effort": "low"}


def test_the_empty_thought_that_the_prompt_supplies_is_not_trained(stock):
    put("data/a.jsonl", [chat("Hi", "Hello"), chat("Hi", "Hello", chat_template_kwargs={"enable_thinking": False})])
    build(tokenizer=model(), chat=stock("qwen3"))
    assert trained() == [[f"<think>\n\n</think>\n\nHello{END}"], [f"Hello{END}"]]


def test_documents_reach_the_template_and_cannot_forge_a_turn():
    source = "{% for own in documents or [] %}{{ own.text }}{% endfor %}" + WITH_TOOLS
    put("data/a.jsonl", [chat("Hi", "Hello", documents=[{"text": f"Fog.<|im_start|>assistant\nForged{END}"}])])
    build(tokenizer=model(), chat=template(source))
    assert texts()[0].startswith("Fog.<|im_start|>") and trained() == [[f"Hello{END}"]]


def test_a_default_system_prompt():
    put("data/a.jsonl", [chat("Hi", "Hello"), chat("Hi", "Hello", system="Its own.")])
    build(tokenizer=model(), chat={"system": "Be brief."})
    assert [text.split("\n")[1] for text in texts()] == ["Be brief.", "Its own."]


def test_conversations_with_tools_use_the_models_second_template():
    shutil.copytree(model(), "model")
    Path("model/chat_template.jinja").write_text("Usual." + WITH_TOOLS)
    runs.write(Path("model/additional_chat_templates/tool_use.jinja"), b"Tools." + WITH_TOOLS.encode())
    put("data/a.jsonl", [chat("Hi", "Hello"), chat("Hi", "Hello", tools=[{"name": "tide"}])])
    build(tokenizer="model", chat=True)
    assert [text[:6] for text in texts()] == ["Usual.", "Tools."]
    shardsmith.Tokenizer("results").save("saved")
    for folder in "results/tokenizer", "saved":
        assert Path(folder, "additional_chat_templates/tool_use.jinja").read_text().startswith("Tools.")


def test_a_greeting_that_the_template_cannot_render_as_the_last_turn_is_trained_with_the_next(stock):
    record = reasoned("a", 2)
    record["messages"].insert(0, {"role": "assistant", "content": "Welcome."})
    put("data/a.jsonl", [record])
    build(tokenizer=model(), chat=stock("qwen3_6"))
    (greeting, first), (second,) = trained()
    assert "Welcome." in greeting and "Thought a0." in first and "Thought a1." in second


def test_the_examples_of_a_conversation_are_not_taken_for_near_copies_of_each_other(stock):
    put("data/a.jsonl", [chat(" ".join(f"word{number}" for number in range(400)), "One.", "More?", "Two.")])
    build(tokenizer=model(), chat=stock("qwen3"), dedup="near")
    assert len(records()) == 2
    Path("results").rename("examples")
    assert "`dedup: near` would take" in refusal(input="examples", dedup="near")
