import gzip
import io
import math
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from texts import FOUR, text_of, training_text

from plait.errors import FileError
from plait.lm import arpa_parser, store
from plait.lm.smoothing import NgramSettings, estimate

ARPA = """Made by another tool

\\data\\
ngram 1=4
ngram 2=3

\\1-grams:
-0.5 </s>
-99 <s> -0.3
-0.4 HELLO -0.2
-0.7 <UNK>

\\2-grams:
-0.2 HELLO </s>
-0.1 <s> HELLO
-0.9 HELLO <UNK>

\\end\\
"""


def loaded(tmp_path, content, name="m.arpa"):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return store.load(tmp_path / name)


@pytest.mark.parametrize(
    "content", [ARPA, "\ufeff" + ARPA.replace("\n", "\r\n"), ARPA.replace(" ", " \t ")]
)
def test_reads_another_tools_file_in_upper_case(content, tmp_path):
    model = loaded(tmp_path, content, "m.lm")
    text = text_of(["Hello, world hello"], model.vocabulary)
    scores = model.score_ids(text.ids_in(model.vocabulary)) / math.log(10)
    assert scores == pytest.approx([0, -0.1, -0.9, -0.4, -0.2])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("-0.4 HELLO", "x HELLO", "line 10: expected a log probability"),
        ("-0.4 HELLO", "0.4 HELLO", "line 10: expected a log probability"),
        ("-0.4 HELLO", "nan HELLO", "line 10: expected a log probability"),
        ("-0.1 <s> HELLO", "-0.1 <s>", "line 15: expected a log probability"),
        ("-0.1 <s> HELLO", "-0.1 <s> BYE", "line 15: 'BYE' is not among the 1-grams"),
        ("-0.9 HELLO <UNK>", "-0.9 HELLO </s>", "line 16: this 2-gram is listed twice"),
        ("-0.7 <UNK>", "-0.7 HELLO", "line 11: 'HELLO' is listed twice"),
        ("ngram 2=3", "ngram 2=999999999", "line 18: found 3 2-grams"),
        ("ngram 2=3", "ngram 3=3", "line 5: expected `ngram 2=`"),
        ("\\2-grams:", "\\3-grams:", r"line 13: expected \\2-grams"),
        ("\\end\\\n", "", "line 17: the file ends too soon"),
        ("-0.1 <s> HELLO", "-0.1 <s> HÉLLO", "line 15: not UTF-8"),
        ("-0.5 </s>", "-0.5 END", "lack </s>"),
        ("\\data\\", "data", "not a language model"),
        ("Made by another tool", '# plait {"version": 2}', "from a later plait"),
        ("Made by another tool", '# plait {"version": 1}', "header is damaged"),
    ],
)
@pytest.mark.parametrize("block", [1, 30, 1000])
def test_a_malformed_file_names_the_line(old, new, message, block, tmp_path, monkeypatch):
    monkeypatch.setattr(arpa_parser, "_BLOCK", block)
    with pytest.raises(FileError, match=rf"m\.arpa: .*{message}"):
        loaded(tmp_path, ARPA.replace(old, new).encode("latin-1"))


def with_longer_ngrams(trigrams, fourgrams):
    sizes = f"ngram 2=3\nngram 3={len(trigrams)}\nngram 4={len(fourgrams)}"
    lines = ["\\3-grams:", *trigrams, "\\4-grams:", *fourgrams, "\\end\\"]
    return ARPA.replace("ngram 2=3", sizes).replace("\\end\\", "\n".join(lines))


def test_an_ngram_without_its_context_is_skipped_with_a_warning(tmp_path, caplog):
    whole = ["-0.05 <s> HELLO </s>", "-0.3 <s> HELLO <UNK>"]
    store.save(loaded(tmp_path, with_longer_ngrams(whole, [])), tmp_path / "clean.arpa")
    assert not caplog.text
    trigrams = [whole[0], "-0.1 HELLO HELLO HELLO", "-0.1 <UNK> HELLO HELLO", whole[1]]
    pruned = with_longer_ngrams(trigrams, ["-0.1 HELLO HELLO HELLO </s>"])
    store.save(loaded(tmp_path, pruned), tmp_path / "pruned.arpa")
    assert (tmp_path / "pruned.arpa").read_text() == (tmp_path / "clean.arpa").read_text()
    first, second = caplog.messages
    assert first.endswith(
        "line 22: skipped a 3-gram whose context is not among the 2-grams, and 1 more like it"
    )
    assert "skipped a 4-gram" in second


@pytest.mark.parametrize("name", ["m.lm", "m.arpa", "m.arpa.gz"])
def test_a_model_can_come_through_a_pipe(name, tmp_path, monkeypatch):
    store.save(estimate(training_text(FOUR), NgramSettings()), tmp_path / name)
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO((tmp_path / name).read_bytes())))
    piped, stored = store.load(Path("-")), store.load(tmp_path / name)
    assert (
        piped.distribution(piped.start()).tolist() == stored.distribution(stored.start()).tolist()
    )


def test_every_truncation_is_noticed(tmp_path):
    store.save(estimate(training_text(FOUR), NgramSettings()), tmp_path / "whole.lm")
    files = {
        "m.arpa": ARPA.encode().rstrip(),
        "m.arpa.gz": gzip.compress(ARPA.encode())[:-12],
        "m.lm": (tmp_path / "whole.lm").read_bytes(),
    }
    for name, content in files.items():
        for size in range(0, len(content), len(content) // 150 + 1):
            with pytest.raises(FileError, match=name):
                loaded(tmp_path, content[:size], name)


@given(st.integers(0, len(ARPA)), st.integers(0, 6), st.binary(max_size=4))
def test_damage_gives_a_model_or_a_message(tmp_path_factory, start, size, inserted):
    content = ARPA.encode()
    try:
        model = loaded(
            tmp_path_factory.getbasetemp(), content[:start] + inserted + content[start + size :]
        )
    except FileError as error:
        message = str(error)
    else:
        message = "line " if model.score(model.start(), "hello")[0] <= 0 else ""
    assert "line " in message
