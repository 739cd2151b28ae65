import json
from pathlib import Path

import pytest

from plait import UsageError, lexicon
from plait.errors import FileError, SettingError

LINES = ["la casa grande", "wasi 25", "alli puncha"]


def test_lines_give_the_lexicon_and_report_that_the_command_does(cli, capsys):
    Path("t.txt").write_text("\n".join(LINES))
    Path("names.txt").write_text("Otavalo")
    options = ["-l", "qu,es", "--entries", "names.txt:es", "--json"]
    printed = json.loads(cli("lexicon", "build", "t.txt", *options, "-o", "a.tsv").out)
    built = lexicon.build(LINES, languages=["qu", "es"], entries="names.txt:es", output="b.tsv")
    assert (built.to_dict(), built.unpronounced) == (printed, ["25"])
    assert Path("a.tsv").read_bytes() == Path("b.tsv").read_bytes()

    merged = lexicon.merge(built, phones="ipa", output="merged.txt", kaldi=True)
    assert ["a_es", "a_qu"] in merged.to_dict()["merged"]
    assert merged == lexicon.merge("a.tsv")
    assert "a_qu" not in Path("merged.txt").read_text("utf-8")
    assert lexicon.merge(built.lexicon, phones="separate").phones == len(built.lexicon.phones)
    assert capsys.readouterr() == ("", "")


def test_wrong_arguments_name_the_cause(cli):
    Path("t.txt").write_text("casa")
    with pytest.raises(FileError, match="exists"):
        lexicon.build(LINES, languages="es", output="t.txt")
    with pytest.raises(UsageError, match="would replace the input"):
        lexicon.build("t.txt", languages="es", output="t.txt", overwrite=True)
    with pytest.raises(SettingError, match="dictionary: should be a path"):
        lexicon.build(languages="es", dictionary=[1])
    with pytest.raises(SettingError, match="phones: should be"):
        lexicon.merge("t.txt", phones="all")
    with pytest.raises(UsageError, match="give a file of words"):
        lexicon.add("model")
