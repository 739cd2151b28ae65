import pytest

from plait import FileError
from plait.corpus.manifest import Utterance, read_lines, read_manifest
from plait.switching import Span


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        (tmp_path / "m.tsv").write_bytes(content.encode() if isinstance(content, str) else content)
        return read_manifest(tmp_path / "m.tsv", **options)

    return read


@pytest.mark.parametrize(
    "content",
    [
        "id\ttext\na\t我想, ok\nb\t\n",
        "\ufeffID\t Text \r\na\t我想, ok\r\n\r\n\t\r\nb\r\n",
        "My corpus\n\ntext\tid\t\n我想, ok\ta\t\n\tb\t\n",
        'id,text\na,"我想, ok"\nb,\n',
        "```\nid\ttext\na\t我想, ok\nb\t\n```\n",
        "sep=;\nid;text\na;我想, ok\nb;",
        '"id"\t"text"\n"a"\t"我想, ok"\n"b"\t""\n',
    ],
)
def test_as_people_save_it(read, content):
    assert read(content) == [Utterance("a", "我想, ok"), Utterance("b", "")]


def test_unpaired_quote_swallows_nothing(read):
    assert [row.text for row in read('id\ttext\na\t"so\nb\tok\n')] == ['"so', "ok"]


def test_every_column(read, tmp_path):
    header = "id path text speaker languages start end channel tags spans".replace(" ", "\t")
    [row] = read(f"{header}\na\tx/a.wav\tsí ok\ts\tes,English\t1\t2.5\t2\tES -\t0.00-3.20:en\n")
    path, spans = tmp_path / "x/a.wav", (Span(0, 3.2, "en"),)
    assert row == Utterance("a", "sí ok", path, "s", ("es", "en"), 1, 2.5, 2, ("es", "-"), spans)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no header row"),
        ("id\ttext\na\tcafé\n".encode("cp1252"), "not UTF-8"),
        ("id,text\na,one, two\n", "line 2: 3 cells"),
        ('id,text\na,"one\nb,two\n', "bad quoting"),
        ("id\ttext\na\tone\ntwo three\n", "line 3: .*rest of the line before"),
        ("id\ttext\ttext\n", "two columns"),
        ("id\ttext\ttags\na\tone two\ten\n", "line 2: 1 tags for 2 words"),
        ("id\ttext\tstart\na\tx\t1,5\n", "line 2: '1,5' is not a time"),
    ],
)
def test_bad_table_is_named(read, content, cause):
    with pytest.raises(FileError, match=f"m.tsv: .*{cause}"):
        read(content)


def test_problems_are_reported_together(read, tmp_path):
    (tmp_path / "a.wav").touch()
    with pytest.raises(FileError, match=r"(?s)line 3: .*also on line 2.*line 4: no audio .*b\.wav"):
        read("id\tpath\ttext\na\ta.wav\tx\na\ta.wav\tx\nb\tb.wav\tx\n", with_audio=True)


@pytest.mark.parametrize("content", ["one\n\ntwo\n", "id\ttext\na\tone\nb\t\nc\ttwo\n"])
def test_lines_of_text_or_manifest(tmp_path, content):
    (tmp_path / "t").write_text(content)
    assert read_lines(tmp_path / "t") == ["one", "", "two"]
