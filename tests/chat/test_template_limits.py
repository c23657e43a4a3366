"""A template that would never end, or would fill the memory, stops the run at once. Long conversations pass."""

import tracemalloc

import pytest
from chat_cases import MODEL, WITH_TOOLS, chat, model, template
from stage_runs import build, failure, put, refusal

from shardsmith import ShardsmithError
from shardsmith.chat.sandbox import Template
from shardsmith.sources.faults import RecordError

STEPS, LENGTH, BITS = "limit of 1,000,[0-9]+ steps", "longer than the limit of 1,00", "limit of 16,384 bits"
NESTED = "{% for a in range(99999) %}{% for b in range(99999) %}BODY{% endfor %}{% endfor %}"
SPINNING = NESTED.replace("BODY", "")
LONG = "{% set long = 'x' * 900000 %}"


def repeated(statement, start="'ab'"):
    return f"{{% set ns = namespace(s={start}) %}}{{% for _ in range(200) %}}{statement}{{% endfor %}}{{{{ ns.s }}}}"


def grown(expression, start="'ab'"):
    return repeated(f"{{% set ns.s = {expression} %}}", start)


RUNAWAYS = [
    (SPINNING, STEPS),
    ("{% for a in range(99999) %}{% for b in range(99999) if false %}{% endfor %}{% endfor %}", STEPS),
    ("{% for a in range(99999) %}{% set b = range(99999)|max %}{% endfor %}", STEPS),
    (LONG + "{% for a in range(99999) %}{% set b = long|upper %}{% endfor %}", STEPS),
    (LONG + "{% for a in range(99999) %}{% set b = long.upper() %}{% endfor %}", STEPS),
    (LONG + "{% for a in range(99999) %}{% set b = 'y' in long %}{% endfor %}", STEPS),
    (LONG + "{% for a in range(99999) %}{% set b = long[1:] %}{% endfor %}", STEPS),
    ("{% macro m(n) %}{% if n %}{{ m(n - 1) }}{{ m(n - 1) }}{% endif %}{% endmacro %}{{ m(60) }}", STEPS),
    ("{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}", "recurses deeper"),
    ("{% for a in [1] recursive %}{{ loop([1]) }}{% endfor %}", "recurses deeper"),
    (NESTED.replace("BODY", "Some text"), LENGTH),
    (NESTED.replace("BODY", "{{ messages }}"), LENGTH),
    ("{% macro m() %}" + NESTED.replace("BODY", "{{ 'x' * 999 }}") + "{% endmacro %}{% set s = m() %}", LENGTH),
    ("{% macro m(s) %}{{ m(s + s) }}{% endmacro %}{{ m('ab') }}", LENGTH),
    (repeated("{% set ns.s %}{{ ns.s }}{{ ns.s }}{% endset %}"), LENGTH),
    *(
        (grown(expression), LENGTH)
        for expression in [
            "ns.s + ns.s",
            "ns.s ~ ns.s",
            "ns.s * 2",
            "[ns.s, ns.s]|join",
            "[ns.s, ns.s]|string",
            "[ns.s, ns.s]|tojson",
            "[ns.s, ns.s]",
            "{'a': ns.s, 'b': ns.s}",
            "namespace(a=ns.s, b=ns.s)",
            "'%s%s' % (ns.s, ns.s)",
            "'{0}{0}'.format(ns.s)",
            "ns.s.replace('a', ns.s)",
            "ns.s|replace('', ns.s)",
            "ns.s.join(ns.s)",
        ]
    ),
    (grown("ns.s + ns.s", "[1]"), LENGTH),
    (grown("ns.s * ns.s", "3"), BITS),
    ("{{ 9 ** (9 ** 12) }}", BITS),
    ("{{ 7|round(10 ** 12, 'ceil') }}", BITS),
    *(
        (f"{LONG}{{% set s = {expression} %}}", LENGTH)
        for expression in [
            "'x' * 10000000000",
            "10000000000 * [0]",
            "[long] * 10000",
            "'x'|center(10000000000)",
            "'x'|center(width=10000000000)",
            "['x']|map('center', 10000000000)|list",
            "'x'|indent(10000000000)",
            "('x\\n' * 99999)|indent(long)",
            "'x'.ljust(10000000000)",
            "'x'['rjust'](10000000000)",
            "'1'.zfill(10000000000)",
            "'\\t'.expandtabs(2000000000)",
            "long.translate({120: long})",
            "long|wordwrap(1, wrapstring=long)",
            "range(9999)|map('string')|join(long)",
            "[[1]]|tojson(indent=10000000000)",
            "[1]|batch(10000000000, 0)|list",
            "[1]|slice(10000000000)|list",
            "lipsum(10000000000)",
            "'%10000000000s' % 'x'",
            "'%*s' % (10000000000, 'x')",
            "'%.2000000000f'|format(1.0)",
            "'{:>10000000000}'.format('x')",
            "'{:>{}}'.format('x', 10000000000)",
            "'{a:>{b}}'.format_map({'a': 'x', 'b': 10000000000})",
        ]
    ),
]


def rendered(source, messages=None):
    return Template(source, "mine.jinja", {}, "2025-01-01").render(messages or chat("Hi", "Hello")["messages"])


@pytest.mark.parametrize(("source", "limit"), RUNAWAYS)
def test_a_runaway_is_stopped_with_little_memory(source, limit):
    if "{% set s = " in source:  # These would make it in one piece. Tracing would slow the others down.
        tracemalloc.start()
    try:
        with pytest.raises(ShardsmithError, match=f"^mine.jinja: .*{limit}"):
            rendered(source)
        assert tracemalloc.get_traced_memory()[1] < 50e6
    finally:
        tracemalloc.stop()


def test_the_same_operations_work_within_the_limits():
    source = (
        "{{ 'ab' * 2 }} {{ 2 ** 10 }} {{ 7 % 4 }} {{ '%3s|%s' % ('a', 1) }} {{ '{:>{}}'.format('a', 3) }} "
        "{{ 'a'|center(3) }} {{ '-'.join(range(3)|map('string')) }} {{ range(3)|map('string')|join('+') }} "
        "{{ 1 ~ [2] }} {{ ([1] + [2, 3])[1:] }} {{ 'a\\nb'|indent(2) }} {{ 2.567|round(1) }} {{ [1]|tojson(indent=1) }}"
        "{% for n in range(99999) if n is odd %}{% if n > 3 %}{% break %}{% endif %} {{ n }}{% endfor %}"
    )
    assert rendered(source) == "abab 1024 3   a|1   a  a  0-1-2 0+1+2 1[2] [2, 3] a\n  b 2.6 [\n 1\n] 1 3"


def test_the_limits_grow_with_the_conversation():
    messages = chat(*["x" * 2000] * 1500)["messages"]
    searching = "{% for a in messages %}{% for b in messages %}{% endfor %}{{ a.content }}{% endfor %}"
    gathering = "{% set ns = namespace(s='') %}{% for a in messages %}{% set ns.s = ns.s + a.content %}{% endfor %}"
    assert len(rendered(searching, messages)) == len(rendered(gathering + "{{ ns.s }}", messages)) == 3_000_000


def test_a_conversation_that_is_nested_too_deeply_is_a_bad_record():
    nested = []
    for _ in range(500):
        nested = [nested]
    source = "{% macro m(items) %}{% for own in items %}{{ m(own) }}{% endfor %}{% endmacro %}{{ m(messages[0].more) }}"
    with pytest.raises(RecordError, match="recursion"):
        rendered(source, [{"role": "user", "content": "", "more": nested}])


@pytest.mark.parametrize("is_local", [True, False])
def test_a_runaway_is_refused_before_any_job(is_local):
    put("data/a.jsonl", [chat("Hi", "Hello")])
    said = refusal(tokenizer=model() if is_local else MODEL, chat=template(SPINNING + WITH_TOOLS))
    assert said.startswith("mine.jinja: takes more than the limit of 1,00")


@pytest.mark.parametrize("on_error", ["fail", "skip"])
def test_the_first_runaway_in_a_job_stops_the_run(on_error):
    put("data/a.jsonl", [chat("Hi", "Hello")] * 200 + [chat("Spin", "Hello")] * 5000)
    source = "{% if messages[0].content == 'Spin' %}" + SPINNING + "{% endif %}" + WITH_TOOLS
    said = failure(tokenizer=model(), chat=template(source), on_error=on_error)
    assert said.startswith("mine.jinja: takes more than") and "on the conversation in data/a.jsonl, line 201" in said
    build(tokenizer=model(), chat=template(source), limit=200)
