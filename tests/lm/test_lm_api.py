import inspect
import json
import logging
from pathlib import Path

import pytest
from texts import FOUR, mixed_lines, write

from plait import PlaitError, UsageError, lm
from plait.errors import FileError, SettingError

LINES = mixed_lines(80)


@pytest.fixture
def files(cli):
    write(Path("four.txt"), FOUR)
    write(Path("many.txt"), LINES)


@pytest.mark.parametrize("kind", ["ngram", "dual", "class"])
def test_lines_and_files_give_the_model_that_the_command_does(cli, files, capsys, kind):
    cli("lm", "train", "four.txt", "many.txt", "-l", "zh,en", "--kind", kind, "-o", "command.lm")
    texts = {"lines": iter([*FOUR, "", *LINES]), "files": ["four.txt", Path("many.txt")]}
    for name, text in texts.items():
        result = lm.train(text, languages=["zh", "en"], kind=kind, output=f"{name}.lm")
        assert Path(f"{name}.lm").read_bytes() == Path("command.lm").read_bytes()
        assert json.loads(json.dumps(result.to_dict()))["utterances"] == 84
    assert capsys.readouterr() == ("", "")


def test_a_report_is_the_commands_json(cli, files):
    trigram, unigram = (lm.train(LINES, order=n, output=f"{n}.lm") for n in (3, 1))
    printed = json.loads(
        cli("lm", "perplexity", "3.lm", "many.txt", "--against=1.lm", "--json").out
    )
    assert lm.perplexity("3.lm", "many.txt", against="1.lm").to_dict() == printed
    report = lm.perplexity(trigram, LINES, against=[unigram.model])
    assert report.perplexity == printed["perplexity"]
    assert report.to_dict()["against"] == {"1": printed["against"]["1.lm"]}
    assert report.against[0].ratio < 1


def test_models_are_mixed_sampled_and_exported_without_files_between(cli):
    base = lm.train(LINES)
    samples = lm.generate(base, count=30, mixed=True, seed=1)
    assert len(samples.to_dict()["lines"]) == 30
    extra = lm.train(samples.utterances, vocabulary=base)
    assert lm.mix([base, extra], weights=[3, 1]).weights == [0.75, 0.25]
    fitted = lm.mix([base, extra], dev=LINES)
    assert fitted.dev_perplexity == lm.perplexity(fitted, LINES).perplexity
    assert not list(Path().iterdir())
    exported = lm.export(fitted, "G.fst.txt").to_dict()
    assert exported == {"files": ["G.fst.txt", "G.words.txt"], "is_merged": True}
    assert all(Path(name).exists() for name in exported["files"])


def test_translating_and_normalizing_lists(cli):
    write(Path("d.csv"), ["meeting,会议"])
    mixed = lm.generate(["明天有会议", "明天下雨"], like=FOUR, dictionary="d.csv")
    assert mixed.to_dict() == {"lines": ["明天有meeting"], "source_utterances": 2}
    assert lm.normalize(["son 32 pies", "", "el mp3"], languages="es").to_dict() == {
        "lines": ["son treinta y dos pies", "", "el mp3"],
        "spelled": 1,
        "left": {"3": 1},
    }


def test_progress_and_warnings(cli, caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("plait"), "handlers", [])
    stages = []
    lm.train([*FOUR, "привет"], languages="zh,en", on_progress=lambda name, _: stages.append(name))
    assert stages == ["Reading", "Training"]
    assert "text: 1 tokens, such as 'привет'" in caplog.text


def test_outputs_are_guarded(files):
    with pytest.raises(FileError, match="exists"):
        lm.train("four.txt", output="many.txt")
    with pytest.raises(UsageError, match="would replace the input"):
        lm.normalize("four.txt", output="four.txt", overwrite=True)
    assert Path("four.txt").read_text("utf-8").split("\n")[:4] == FOUR
    lm.train("four.txt", output="many.txt", overwrite=True)
    assert lm.perplexity("many.txt", FOUR).oov == 0


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: lm.train(5), SettingError, "text: should be a path or a list of strings"),
        (lambda: lm.train([]), UsageError, "give some text"),
        (lambda: lm.train([" "]), PlaitError, "text: has no words"),
        (lambda: lm.train(FOUR, order=9), SettingError, "order: should be at most 5"),
        (lambda: lm.train(FOUR, kind="big"), SettingError, "kind: should be"),
        (lambda: lm.train(FOUR, oder=2), SettingError, "unknown setting 'oder'"),
        (lambda: lm.train(FOUR, epochs=2), UsageError, "epochs has no effect"),
        (lambda: lm.train(FOUR, output=3), SettingError, "output: should be a path"),
        (lambda: lm.perplexity(None, FOUR), SettingError, "model: should be a language model"),
        (lambda: lm.mix(["a", "b"], weights=[1, None]), UsageError, "2 positive numbers"),
        (lambda: lm.generate("a", strategy="plain"), UsageError, "only for translating"),
        (lambda: lm.export("a", "b.lm", prune=2), SettingError, "prune: should be at most 1"),
    ],
)
def test_wrong_arguments_name_the_cause(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_help_names_the_settings():
    assert {"order", "smoothing", "dev"} <= inspect.signature(lm.train).parameters.keys()
    assert "count: The number of utterances" in lm.generate.__doc__
