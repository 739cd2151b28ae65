import json
import pickle
import pydoc
from pathlib import Path

import pandas as pd
import pytest

from plait import PlaitError, Score, UsageError
from plait.scoring.api import score

REFERENCES = ["我想 book 一个 meeting", "这个 meeting 很好", "我有 15 个"]
HYPOTHESES = ["我想订一个 meeting", "这个 meeting 很好", "我有十五个"]
OTHERS = ["我想订一个会议", "这个会议很好", "我有"]


@pytest.fixture
def tables(cli):
    for name, texts in {"r.tsv": REFERENCES, "h.tsv": HYPOTHESES, "o.tsv": OTHERS}.items():
        rows = "".join(f"{number}\t{text}\n" for number, text in enumerate(texts))
        Path(name).write_text(f"id\ttext\n{rows}", encoding="utf-8")


@pytest.mark.parametrize(
    ("options", "keywords"),
    [
        ("", {}),
        ("--normalize --any-script", {"normalize": True, "any_script": True}),
        ("--embedded Chinese,mixed", {"embedded": ["zh", "mixed"]}),
        ("--against o.tsv --embedded en", {"against": "o.tsv", "embedded": "en"}),
    ],
)
def test_to_dict_is_what_the_command_prints(cli, tables, capsys, options, keywords):
    printed = cli("score", "r.tsv", "h.tsv", "-l", "zh,en", "--json", *options.split()).out
    report = score("r.tsv", Path("h.tsv"), languages="zh,en", **keywords)
    assert report.to_dict() == json.loads(printed)
    assert capsys.readouterr() == ("", "")


def test_lists_score_as_files_do(tables):
    report = score(pd.Series(REFERENCES), tuple(HYPOTHESES), against=OTHERS)
    assert report == score("r.tsv", "h.tsv", against="o.tsv") == pickle.loads(pickle.dumps(report))
    assert isinstance(report, Score)
    assert report.differences["mer"].value == pytest.approx(report.mer - report.against.mer)
    assert [(row.id, row.errors) for row in report.worst] == [("2", 2), ("0", 1)]


def test_missing_ids_are_listed_and_logged(tables, caplog):
    Path("h.tsv").write_text("id\ttext\n0\t我想\n9\t好\n", encoding="utf-8")
    assert score("r.tsv", "h.tsv").missing == ("1", "2")
    assert caplog.messages == ["h.tsv lacks 1, 2; counted as deleted", "r.tsv lacks 9; not scored"]


def test_html_replaces_only_an_earlier_report(tables):
    score(REFERENCES, OTHERS).write_html("report.html")
    (report := score("r.tsv", "h.tsv")).write_html("report.html")
    assert "<h1>h.tsv against r.tsv</h1>" in Path("report.html").read_text("utf-8")
    with pytest.raises(UsageError, match="only an earlier report"):
        report.write_html("r.tsv")
    assert score("r.tsv", "h.tsv") == report


@pytest.mark.parametrize(
    ("sides", "keywords", "message"),
    [
        (("a b", "a c"), {}, "give a list"),
        ((["a"], ["a", "b"]), {}, "as many"),
        ((["a"], "h.tsv"), {}, "or give two files"),
        ((None, None), {}, "give a list"),
        ((["a"], [None]), {}, "text 0 should be a string"),
        (("absent.tsv", "h.tsv"), {}, "absent.tsv"),
        ((["a"], ["a"]), {"letters": 3}, "letters: should be"),
        ((["a"], ["a"]), {"normalise": True}, "unknown setting 'normalise'"),
    ],
)
def test_wrong_arguments_are_explained(tables, sides, keywords, message):
    with pytest.raises(PlaitError, match=message):
        score(*sides, **keywords)


def test_help_names_every_setting():
    text = pydoc.plain(pydoc.render_doc(score))
    assert all(f"{name}: " in text for name in ("embedded", "any_script", "normalize", "letters"))
