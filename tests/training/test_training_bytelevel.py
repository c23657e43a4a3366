import random
import re
from collections import Counter
from itertools import pairwise

import pytest
from training_texts import as_dict, counted, prose, trained

from shardsmith import ShardsmithError
from shardsmith.tokenizers import library, training
from shardsmith.tokenizers.training import Recipe, api
from shardsmith.tokenizers.training.api import train_bpe
from shardsmith.tokenizers.training.words import Words

END = "<|endoftext|>"
# GPT-2's pattern, for the characters that these tests use.
PATTERN = re.compile(r"'(?:[sdmt]|ll|ve|re)| ?[^\W\d]+| ?\d+| ?[^\s\w]+|\s+(?!\S)|\s+")


def naive_words(text: str, specials: list[str]) -> list[bytes]:
    stretches = re.split("|".join(map(re.escape, sorted(specials, key=len, reverse=True))) or "(?!)", text)
    return [word.encode(errors="surrogateescape") for stretch in stretches for word in PATTERN.findall(stretch)]


def merged(tokens: list[bytes], pair: tuple[bytes, bytes]) -> list[bytes]:
    out: list[bytes] = []
    for token in tokens:
        if out and (out[-1], token) == pair:
            out[-1] += token
        else:
            out.append(token)
    return out


def naive_merges(words: list[bytes], most: int) -> list[tuple[bytes, bytes]]:
    counts = Counter(words)
    split = {word: [bytes([byte]) for byte in word] for word in counts}
    merges = []
    while len(merges) < most:
        pairs = Counter()
        for word, tokens in split.items():
            for pair in pairwise(tokens):
                pairs[pair] += counts[word]
        if not pairs:
            break
        merges.append(max(pairs, key=lambda pair: (pairs[pair], pair)))
        split = {word: merged(tokens, merges[-1]) for word, tokens in split.items()}
    return merges


def from_file(tmp_path, text: str, size: int, specials: list[str]):
    (tmp_path / "corpus").write_bytes(text.encode(errors="surrogateescape"))
    return train_bpe(tmp_path / "corpus", size, specials)


@pytest.mark.parametrize("seed", range(150))
def test_merges_are_those_of_a_naive_trainer(seed, tmp_path, monkeypatch):
    """Few symbols give ties, overlaps and special tokens at every place in a block."""
    rng = random.Random(seed)
    symbols = ["a", "b", "ab", "aaa", " ", "  ", "\n", "\r\n", "'", "l", "'ll", "é", "語", "1", "!", "\0", "\udcff"]
    symbols += [END, END[:5], "|>", "\U0001f600"]
    specials = rng.sample([END, END * 2, "<|", "b!", "é ", "\n"], rng.randint(0, 3))
    text = "".join(rng.choices(rng.sample(symbols, rng.randint(2, 12)), k=rng.randint(0, 400)))
    monkeypatch.setattr(api, "BLOCK", rng.choice([1, 7, 64, 1 << 20]))
    most = rng.choice([0, 10, 1000])
    vocab, merges = from_file(tmp_path, text, 256 + len(specials) + most, specials)
    assert merges == naive_merges(naive_words(text, specials), most)
    tokens = [*(bytes([byte]) for byte in range(256)), *map(b"".join, merges), *map(str.encode, specials)]
    assert vocab == dict(enumerate(tokens))


def test_merges_on_prose_are_those_of_a_naive_trainer(tmp_path):
    text = END.join(prose(0, 2, 4000))
    assert from_file(tmp_path, text, 557, [END])[1] == naive_merges(naive_words(text, [END]), 300)


def test_a_tie_goes_to_the_greater_pair_of_strings_not_of_ids(tmp_path):
    assert from_file(tmp_path, "aa\naa\naab\nzb", 259, [])[1] == [(b"a", b"a"), (b"z", b"b"), (b"aa", b"b")]


def test_a_word_of_megabytes_is_learnt_whole(tmp_path):
    vocab, merges = from_file(tmp_path, "a" * (1 << 22), 1000, [])
    assert len(merges) == 22
    assert vocab[277] == b"a" * (1 << 22)


def test_words_do_not_cross_documents(tmp_path):
    counts = counted(["ab<|", "x|>ab", "ab<|x|>ab "], Recipe("byte-bpe", 300, reserved=["<|x|>"]), tmp_path)
    assert as_dict(Words.read(counts)) == {b"ab": 4, b"<|": 1, b"x": 1, b"|>": 1, b" ": 1}


def test_the_library_loads_the_model_and_agrees(tmp_path):
    documents, specials = prose(2), ["<|a, b|>", END]
    model, notes = trained(documents, Recipe("byte-bpe", 700, specials[:1], reserved=[END, END]), tmp_path, 3)
    vocab, merges = from_file(tmp_path, END.join(documents), 700, specials)
    assert (len(vocab), notes) == (700, [])
    ids = {token: id for id, token in vocab.items()}
    tokenizer = library.load(model.decode(), parse_special_tokens=True)
    for text in [*prose(3, 2), "\0\x7f\xad \U0001f600\r\n"]:
        expected = []
        for word in naive_words(text, []):
            tokens = [bytes([byte]) for byte in word]
            for pair in merges:
                tokens = merged(tokens, pair)
            expected += map(ids.get, tokens)
        assert tokenizer.encode([text])[0].tolist() == expected
        assert tokenizer.decode(expected) == text
    assert tokenizer.encode(["".join(specials)])[0].tolist() == [698, 699]


def test_too_large_a_vocabulary_gets_the_largest_that_works(tmp_path):
    with pytest.raises(ShardsmithError, match="Set `vocab_size` to 260,"):
        trained(["abcd"], Recipe("byte-bpe", 261, [END]), tmp_path)
    assert b'"abcd": 258' in trained(["abcd"], Recipe("byte-bpe", 260, [END]), tmp_path).model


def test_pruning_is_reported(tmp_path):
    (note,) = trained(prose(4), Recipe("byte-bpe", 400, options={"max_words": 1000}), tmp_path).notes
    assert "pruned" in note


@pytest.mark.parametrize(
    ("recipe", "message"),
    [
        (Recipe("byte-bpe", 256, [END]), "Set `vocab_size` to 257"),
        (Recipe("byte-bpe", 300, [""]), "is empty"),
        (Recipe("byte-bpe", 300, ["a"]), "spelt alike"),
        (Recipe("byte-bpe", 300, options={"split_digits": True}), "no trainer option `split_digits`"),
        (Recipe("wordpiece", 300), "Choose one of"),
    ],
)
def test_an_impossible_recipe_is_refused_at_once(recipe, message):
    with pytest.raises(ShardsmithError, match=message):
        training.check(recipe)


def test_train_bpe_explains_bad_arguments(tmp_path):
    with pytest.raises(ShardsmithError, match=r"absent\.txt: cannot be read"):
        train_bpe(tmp_path / "absent.txt", 300, [])
    with pytest.raises(ShardsmithError, match="Give a list"):
        train_bpe(__file__, 300, END)
