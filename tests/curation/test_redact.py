"""The step `redact`."""

import ipaddress
import random
import re
from pathlib import Path

from stage_runs import build, put, records, refusal

import runs

MARKS = {"email": "<E>", "ip": "<I>"}
REPLACED = {
    "jo@mail.org": "<E>",
    "Write to Jo.O'Neil+news@mail.uni-x.ac.uk.": "Write to <E>.",
    "'jo@mail.org', <al@mail.org>; mailto:cy@mail.org?x": "'<E>', <<E>>; mailto:<E>?x",
    "so...müller@bücher.de--he said": "so...<E>--he said",
    "連絡はjo@mail.jpまで": "連絡は<E>まで",
    "иван@почта.рф, a@b.xn--p1ai": "<E>, <E>",
    "8.8.8.8": "<I>",
    "from 93.184.216.34:443, http://1.1.1.1/x and 8.8.4.0/24.": "from <I>:443, http://<I>/x and <I>/24.",
    "8.8.4.4-8.8.8.8 root@9.9.9.9 ip=9.9.9.9": "<I>-<I> root@<I> ip=<I>",
    "1.1.1.1 GET /\n8.8.8.8@mail.org": "<I> GET /\n<E>",
    "[2a00:1450:4001:81b::200e]:80 or 2606:4700::1111: down": "[<I>]:80 or <I>: down",
}
UNCHANGED = [
    "Follow @jo.smith, 5@2.50, logo@2x.png, react@18.2.0, jo@localhost, git@host.org:a/b.git @",
    "10.0.0.1 127.0.0.1 192.168.1.1 172.31.0.1 169.254.0.1 255.255.255.0 0.0.0.0 224.0.0.1 100.64.0.1",
    "::1 fe80::1 fd00:1::2 2001:db8::5 a[2000::2] 2020:12:31:10:00 12:30:45",
    "v1.2.3.4, Version: 4.5.6.7, Chrome/120.0.0.0, lens-4.19.2.1, x==1.2.3.4, 1.2.3.4-beta, § 3.1.2.4",
    "4.2.1.3 Results\n1.3.6.1.4.1 1.2.3 1.2.3.256 1.02.3.4 1.000.000.000 12345678901234.1.1.1",
    "email@ \r\n\x00é\u2028 ",
    " ",
    None,
]


def redacted(texts, settings):
    put("data/a.jsonl", [{"text": text} for text in texts])
    build(tokenizer="none", steps=[{"redact": settings}])
    return [record["text"] for record in records()]


def test_addresses_are_replaced_and_counted_and_all_else_stays():
    assert redacted([*REPLACED, *UNCHANGED], MARKS) == [*REPLACED.values(), *UNCHANGED]
    assert runs.manifest(Path("results"))["splits"]["train"]["other"] == {"redacted_emails": 10, "redacted_ips": 11}
    assert "10 e-mail, 11 IP" in Path("results/report.html").read_text()


def test_the_default_replacements_and_one_kind_alone():
    text = "jo@mail.org 8.8.8.8 2606:4700::1111"
    assert redacted([text], ["email", "ip"]) == ["email@example.com 192.0.2.1 2001:db8::1"]
    assert redacted([text], "email") == ["email@example.com 8.8.8.8 2606:4700::1111"]
    assert redacted([text], ["ip"]) == ["jo@mail.org 192.0.2.1 2001:db8::1"]


def test_no_address_spans_two_records():
    texts = ["jo", "@mail.org", "jo@mail.", "org", "8.8.", "8.8", "version ", "8.8.8.8", "1"]
    assert redacted(texts, MARKS) == [*texts[:-2], "<I>", "1"]


def test_public_addresses_are_those_of_the_standard_library():
    draw = random.Random(0)
    firsts = [10, 100, 127, 169, 172, 192, 198, 203, *range(0, 256, 17)]
    addresses = [ipaddress.IPv4Address(draw.choice(firsts) << 24 | draw.getrandbits(24)) for _ in range(3000)]
    addresses += [
        ipaddress.IPv6Address(draw.randrange(0x2003, 0x3FFF) << 112 | draw.getrandbits(112)) for _ in range(99)
    ]
    expected = [f"at {'<I>' if one.is_global and not one.is_multicast else one}." for one in addresses]
    assert redacted([f"at {address}." for address in addresses], MARKS) == expected


def test_no_published_file_has_an_address_that_an_earlier_step_saw():
    def page(number):
        words = " ".join(f"w{number}x{word}" for word in range(14))
        return {"text": f"Ask secret@mail.org at 93.184.216.34\n{words} secret@mail.org {words}", "n": number}

    cut_short = {"text": "x" * 387 + " secret@mail.org", "n": -1}
    blocked = page(40) | {"url": "http://93.184.216.34/?to=secret@mail.org"}
    put("data/a.jsonl", [{"url": "a.org"} | record for record in (cut_short, blocked, page(2), *map(page, range(20)))])
    put("liked.jsonl", [{"text": f"good {number} 2606:4700::1111"} for number in range(20)])
    put("test.jsonl", [{"text": page(7)["text"].partition("\n")[2].partition("mail.org")[0]}])
    Path("list.txt").write_text("93.184.216.34")
    steps = [{"urls": "list.txt"}, {"score": {"like": "liked.jsonl"}}, {"where": "n > 0"}, {"dedup": True}]
    steps += [{"decontaminate": "test.jsonl"}, {"dedup_lines": 5}, {"redact": MARKS}]
    build(tokenizer="none", steps=steps, formats=["jsonl"], columns=["text"])
    dropped = runs.manifest(Path("results"))["splits"]["train"]["dropped"]
    assert dropped == {"urls": 1, "where": 2, "duplicate": 1, "contaminated": 1}
    assert "Ask &lt;E&gt; at &lt;I&gt;" in Path("results/report.html").read_text()
    for file in Path("results").rglob("*"):
        if file.is_file() and ".shardsmith" not in file.parts:
            assert not re.findall(rb"secret(?:</?mark>)?@|93\.184\.216|2606:4700", file.read_bytes()), file


def test_an_unknown_kind_is_refused():
    put("data/a.jsonl", [{"text": "a"}])
    assert "Did you mean `email`?" in refusal(tokenizer="none", steps=[{"redact": ["emails"]}])
