import json
import subprocess
import sys
from pathlib import Path

import pytest
from builders import EXAMPLE
from texts import FOUR, mixed_lines, write

import plait
from plait.corpus.manifest import read_manifest


@pytest.fixture
def lm(cli):
    write(Path("four.txt"), FOUR)
    write(Path("many.txt"), mixed_lines(200))

    def run(line, status=0):
        outcome = cli("lm", *line.split())
        assert outcome.status == status, outcome.err
        return outcome

    return run


@pytest.mark.parametrize(
    "kind",
    [
        "ngram",
        "dual",
        "class",
        *(pytest.param(kind, marks=pytest.mark.model) for kind in ("neural", "dual-rnn")),
    ],
)
def test_four_sentences_are_enough(lm, kind):
    is_neural = kind in ("neural", "dual-rnn") and pytest.importorskip("torch")
    lm(
        f"train four.txt --languages zh,en --kind {kind} --output m"
        + " --width 16" * bool(is_neural)
    )
    report = json.loads(lm("perplexity m four.txt --json").out)
    assert (report["tokens"], report["oov"], report["switches"]["scored"]) == (19, 0, 4)
    assert 1 < report["perplexity"] < 15
    if is_neural:
        program = "import sys; sys.modules['torch'] = None; from plait.cli import main; main()"
        command = [sys.executable, "-c", program, "lm", "perplexity", "m", "four.txt", "--json"]
        assert json.loads(subprocess.check_output(command)) == report


def test_from_text_to_a_mixture_and_a_grammar(lm):
    lm("train many.txt -o many.arpa.gz")
    lm("train four.txt --vocabulary many.arpa.gz --order 2 -o four.lm")
    assert "many.arpa.gz    1.000" in lm("mix many.arpa.gz four.lm --dev many.txt -o mix.lm").out
    shown = lm("perplexity mix.lm many.txt --against four.lm").out
    assert "Chinese to English" in shown
    assert "0 of" in shown
    lm("export mix.lm -o G.fst.txt --prune 1e-4")
    assert Path("G.words.txt").read_text("utf-8").startswith("<eps> 0\n")
    lines = lm("generate mix.lm --count 7 --mixed --seed 2").out.splitlines()
    assert lm("generate mix.lm --count 7 --mixed --seed 2").out.splitlines() == lines
    assert [line.isascii() for line in lines] == [False] * 7


def test_samples_in_one_script_keep_their_tags(lm):
    write(Path("t.tsv"), ["id\ttext\ttags", "1\tno quiero that\tes es en", "2\tno way\ten en"])
    lm("train t.tsv --kind dual -o m.lm")
    lm("generate m.lm --count 30 -o made.tsv")
    pairs = {
        p
        for row in read_manifest(Path("made.tsv"))
        for p in zip(row.text.split(), row.tags, strict=True)
    }
    assert pairs == {("no", "es"), ("no", "en"), ("quiero", "es"), ("that", "en"), ("way", "en")}


def test_generating_by_translation(lm):
    write(Path("d.csv"), ["meeting,会议"])
    write(Path("zh.txt"), ["明天有会议", "明天下雨"])
    assert lm("generate zh.txt --like four.txt --dictionary d.csv").out == "明天有meeting\n"


def test_markers_in_the_text_change_nothing(lm):
    write(Path("marked.txt"), ["", *(f"<s> {line} <sw> </s>" for line in FOUR), "<sw>", "..."])
    for name in ("four", "marked"):
        lm(f"train {name}.txt -l zh,en --kind dual -o {name}.lm")
    assert Path("four.lm").read_bytes() == Path("marked.lm").read_bytes()


def test_a_third_script_is_reported_and_unknown(lm):
    write(Path("third.txt"), [*FOUR, "say привет"])
    assert "'привет', are not in zh, en" in lm("train third.txt -l zh,en --kind dual -o m").err
    assert json.loads(lm("perplexity m third.txt --json").out)["oov"] == 1


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("train empty.txt -l zh,en -o out", 1, "empty.txt: has no words"),
        ("train missing.txt -o out", 1, "missing.txt: No such file"),
        ("train english.txt -l hi,mr -o out", 1, "english.txt: has no words in hi, mr"),
        ("train english.txt -l zh,en --kind dual -o out", 1, "english.txt: has no Chinese words"),
        ("train english.txt --kind dual -o out", 2, "for two languages"),
        ("train long.txt -l zh,en -o out", 1, "one utterance on each line"),
        ("train four.txt --min-count 9 -o out", 1, "no token occurs 9 times"),
        ("train four.txt --epochs 3 -o out", 2, "--epochs has no effect"),
        ("train four.txt --kind dual -o out.arpa", 2, "ARPA holds only n-gram models"),
        ("train four.txt -o four.txt --overwrite", 2, "would replace the input"),
        ("train four.txt -o many.txt", 1, "many.txt"),
        ("perplexity four.txt four.txt", 1, "not a language model"),
        ("perplexity dual.lm empty.txt", 1, "empty.txt: has no words"),
        ("mix dual.lm dual.lm --weights 1 -o out", 2, "2 positive numbers"),
        ("mix dual.lm dual.lm --dev english.txt -o out", 1, "knows any of its words"),
        ("mix dual.lm dual.lm --weights 1,1 -o out.arpa", 2, "only a mixture of n-gram models"),
        ("export dual.lm -o out.arpa", 2, "ARPA holds only n-gram models"),
        ("normalize english.txt", 2, "name the languages"),
    ],
)
def test_bad_input_names_the_cause(lm, line, status, message):
    write(Path("empty.txt"), ["", " "])
    write(Path("english.txt"), ["just 2 words"])
    write(Path("long.txt"), ["word " * 50_000])
    lm("train four.txt --kind dual -o dual.lm")
    assert message in lm(line, status).err
    assert not list(Path().glob("out*"))


def test_normalize_keeps_lines_and_tags_in_step(lm):
    write(Path("t.txt"), ["好评率在4.2分", "", "he gave 4.2 points for the mp3"])
    outcome = lm("normalize t.txt")
    assert outcome.out == "好评率在四点二分\n\nhe gave four point two points for the mp3\n"
    assert "wrote out 2, and left 1 alone" in outcome.err
    write(Path("t.tsv"), ["id\ttext\ttags", "a\tson 32 pies\tes - es", "b\tson 32 pies\ten en en"])
    lm("normalize t.tsv -o n.tsv")
    assert [(row.text, " ".join(row.tags)) for row in read_manifest(Path("n.tsv"))] == [
        ("son treinta y dos pies", "es - - - es"),
        ("son thirty two pies", "en en en en"),
    ]


def test_a_language_model_steers_recognition(lm, cli, tiny, data):
    """Taught what was said, it picks better candidates; and tuning predicts evaluation."""
    clips = read_manifest(data / "zh-en/test.tsv")[:6]
    write(Path("dev.tsv"), ["id\tpath\ttext", *(f"{c.id}\t{c.path}\t{c.text}" for c in clips)])
    lm("train dev.tsv --kind dual -o m.lm")
    tuned = json.loads(lm("tune m.lm dev.tsv -l zh,en -m tiny --json").out)
    given = ["evaluate", "dev.tsv", "-l", "zh,en", "-m", "tiny", "--json"]
    without = json.loads(cli(*given).out)["errors"]
    guided = json.loads(cli(*given, "--lm", "m.lm", "--lm-weight", tuned["weight"]).out)["errors"]
    assert (without, guided) == (tuned["errors"]["0.0"], tuned["errors"][str(tuned["weight"])])
    assert guided < without


def test_a_weight_of_zero_changes_nothing(lm, cli, tiny):
    lm("train four.txt -o m.arpa")
    given = {"model": tiny, "languages": "es,en"}
    assert plait.transcribe(EXAMPLE, lm="m.arpa", lm_weight=0, **given) == plait.transcribe(
        EXAMPLE, **given
    )
    assert cli("transcribe", EXAMPLE, "--lm-weight", 1).status == 2
    assert "line 4: not a language model" in cli("transcribe", EXAMPLE, "--lm", "four.txt").err


def test_perplexity_ratio_has_an_interval(cli):
    Path("seen.txt").write_text("我 想 book\n你 要 tea\n我 要 book\n你 想 tea 吗\n" * 5, "utf-8")
    for order in (1, 3):
        cli("lm", "train", "seen.txt", "-l", "zh,en", "--order", order, "-o", f"{order}.lm")
    rivals = ["--against", "1.lm", "--against", "3.lm"]
    report = json.loads(cli("lm", "perplexity", "3.lm", "seen.txt", *rivals, "--json").out)
    unigram, itself = report["against"].values()
    low, high = unigram["ratio_interval"]
    assert low < report["perplexity"] / unigram["perplexity"] < high < 1
    assert itself["ratio_interval"] == [1, 1]
