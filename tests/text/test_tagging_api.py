import json
from pathlib import Path

import pytest

from plait import FileError, Part, PlaitError
from plait.text.api import tag, tag_many, train_tagger

LINES = ["quiero the red one", "", "我想book一个meeting", "ฉันชอบ coffee", "meetingก"]


def test_words_have_text_and_language():
    words = tag("quiero the red one", languages=["es", "en"])
    assert [f"{word.text}/{word.language}" for word in words] == [
        "quiero/es",
        "the/en",
        "red/en",
        "one/en",
    ]
    [mixed] = tag("meetingमें", "hi,en")
    assert (mixed.language, mixed.parts) == ("mixed", (Part("meeting", "en"), Part("में", "hi")))


def test_many_lines_are_the_commands_json(cli):
    Path("text.txt").write_text("\n".join(LINES) + "\n", "utf-8")
    printed = cli("tag", "text.txt", "-l", "es,en,zh,th", "--json").out.splitlines()
    for texts in (iter(LINES), "text.txt"):
        tagged = tag_many(texts, "es,en,zh,th")
        assert [words.to_dict() for words in tagged] == list(map(json.loads, printed))


def test_a_trained_tagger_is_used_loaded_or_from_its_file(tmp_path):
    rows = "".join(f"{n}\tñuka wasi es grande\tqu qu es es\n" for n in range(20))
    (manifest := tmp_path / "m.tsv").write_text(f"id\ttext\ttags\n{rows}", "utf-8")
    training = train_tagger(str(manifest), path := tmp_path / "tagger.json")
    assert training.to_dict() == {
        "path": str(path),
        "languages": ["qu", "es"],
        "words": 80,
        "left_out": [],
    }
    for tagger in (training.tagger, path, train_tagger(manifest).tagger):
        assert [word.language for word in tag("wasi grande", tagger=tagger)] == ["qu", "es"]
    with pytest.raises(FileError, match="exists"):
        train_tagger(manifest, path)
    with pytest.raises(PlaitError, match="would replace the input"):
        train_tagger(manifest, manifest, overwrite=True)


@pytest.mark.parametrize(
    ("call", "named"),
    [
        (lambda: tag("hola"), "languages"),
        (lambda: tag(["hola"], "es"), "text"),
        (lambda: tag("hola", 5), "languages"),
        (lambda: tag("hola", tagger=5), "tagger"),
        (lambda: tag_many(5, "es"), "texts"),
    ],
)
def test_a_wrong_argument_is_named(call, named):
    with pytest.raises(PlaitError, match=named):
        call()
