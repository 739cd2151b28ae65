import csv
import io
import os
import tracemalloc
from pathlib import Path

import pytest
from builders import EXAMPLE
from hypothesis import given, settings
from hypothesis import strategies as st

from plait import FileError
from plait.corpus.manifest import (
    read_corpus,
    read_lines,
    read_manifest,
    read_texts,
    render_manifest,
    stream_texts,
)
from plait.types.spans import Span
from plait.types.utterance import Utterance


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
        'id\ttext\r\na\t"我想, ok"\r\nb\t\r\n'.encode("utf-16"),
        'id\ttext\na\t"我想,\nok"\nb\t\n',
        "| id | text |\n| --- | --- |\n| a | 我想, ok |\n| b | |\n",
        "Utterance ID\tTranscript\na\t我想, ok\nb\t\n",
        "id\ttext\na\t我想, ok\nb\t\nTotal\t\n",
        "sep=:\nid:text\na:我想, ok\nb:",
        "sep=;\nid;text\na;我想, ok\nb;",
        '"id"\t"text"\n"a"\t"我想, ok"\n"b"\t""\n',
    ],
)
def test_as_people_save_it(read, content):
    assert read(content) == [Utterance("a", "我想, ok"), Utterance("b", "")]


@pytest.mark.parametrize(
    "texts",
    [
        ['"so', "ok"],
        ['"so', "and", 'ends"'],
        ['"Yes," she said', '"a ""b"" c"'],
        ['"quoted"', "ok"],
        ['"one, two"', "three, four"],
        ['5" of rain', '"'],
    ],
)
def test_quotation_marks_in_plain_tsv_are_text(read, texts):
    rows = "".join(f"{number}\t{text}\n" for number, text in enumerate(texts))
    assert [row.text for row in read(f"id\ttext\n{rows}")] == texts


CELLS = st.lists(st.text('a我 ",;\n=', max_size=6), min_size=2, max_size=2)


def parsed(folder, content):
    (folder / "m.tsv").write_bytes(content.encode())
    return [(row.text, *dict(row.extra).items()) for row in read_manifest(folder / "m.tsv")]


@settings(derandomize=True)
@given(st.lists(CELLS, max_size=4), st.sampled_from("\t,;"))
def test_what_a_csv_writer_quotes_is_read_back(tmp_path_factory, rows, separator):
    writer = csv.writer(buffer := io.StringIO(), delimiter=separator)
    writer.writerows([["id", "text", "My Note"], *([n, *row] for n, row in enumerate(rows))])
    cleaned = [[cell.strip().replace("\n", " ") for cell in row] for row in rows]
    assert parsed(tmp_path_factory.getbasetemp(), buffer.getvalue()) == [
        (text, ("My Note", note)) for text, note in cleaned
    ]


@settings(derandomize=True)
@given(st.lists(CELLS, max_size=4))
def test_what_plait_writes_is_read_back(tmp_path_factory, rows):
    rows = [[" ".join(cell.split()) for cell in row] for row in rows]
    written = [Utterance(str(n), a, extra=(('"Note"', b),)) for n, (a, b) in enumerate(rows)]
    assert parsed(tmp_path_factory.getbasetemp(), render_manifest(written, Path())) == [
        (text, ('"Note"', note)) for text, note in rows
    ]


@pytest.mark.parametrize(
    ("cell", "seconds"),
    [
        ("0,25", 0.25),
        ("1,234.5", 1234.5),
        ("1.234,5", 1234.5),
        ("1\xa0234,5", 1234.5),
        ("1,234", 1.234),
        ("0:00:01.5", 1.5),
        ("01:02:03,250", 3723.25),
        ("2:03.5", 123.5),
    ],
)
@pytest.mark.parametrize("separator", "\t;")
def test_times_as_spreadsheets_write_them(read, cell, seconds, separator):
    [row] = read(f"id;text;end\na;x;{cell}\n".replace(";", separator))
    assert row.end == seconds


def test_languages_and_tags_go_through_the_one_parser(read):
    [row] = read("id\ttext\tlanguages\ttags\na\tsí parkear ok\tSpanglish\tes-MX en+es English\n")
    assert (row.languages, row.tags) == (("es", "en"), ("es", "mixed", "en"))


@pytest.mark.parametrize("columns", [{"language": "mixed", "start_time": "12"}, {"file": "a.pdf"}])
def test_columns_like_ours_do_not_change_a_manifest(read, columns):
    [row] = read(f"id,text,{','.join(columns)}\na,x,{','.join(columns.values())}\n")
    assert (row, dict(row.extra)) == (Utterance("a", "x"), columns)


def test_other_headings_for_every_column(read, tmp_path):
    (tmp_path / "a.wav").touch()
    [row] = read("id,audio,text,Speaker ID,lang,Start time (s),endTime\na,a.wav,x,s,es,1,2\n")
    assert row == Utterance("a", "x", tmp_path / "a.wav", "s", ("es",), 1, 2)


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
        ("id\ttext\tstart\na\tx\t1:75\n", "line 2: '1:75' is not a time"),
        ("id\ttext\tstart\na\tx\t0.5\nb\tx\t1,234\n", "line 3: '1,234' may be in thousands"),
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


@pytest.mark.parametrize(
    "content",
    [
        "id\tpath\ttranscript\na\ta.wav\tone, two\nb\tb.wav\tthree\n",
        'file_name,transcription\na.wav,"one, two"\nb.wav,three\n',
        "My corpus\n\nSpeaker;Sentence\nana;one, two\nbo;three\n",
        "text\tlabel\none, two\t1\nthree\t0\n",
    ],
)
def test_usual_column_names_make_a_table(tmp_path, content):
    (tmp_path / "t").write_text(content)
    assert [row.text for row in stream_texts(tmp_path / "t")] == ["one, two", "three"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t", "id\tpath\tfrase\na\ta.wav\thola\n"),
        ("t", "id,frase\na,hola\n"),
        ("t", "a\thola\nb\tadiós\nc\tya\n"),
        ("t", "id path transcript\na a.wav hola\n"),
        ("t.csv", "archivo;frase\na.wav;hola\nb.wav;ya\n"),
        ("t", '{"audio_filepath": "a.wav", "text": "hola"}\n'),
    ],
)
def test_a_table_with_no_text_column_is_not_prose(tmp_path, name, content):
    (tmp_path / name).write_text(content)
    with pytest.raises(FileError, match=r"no text column|is JSON"):
        read_texts(tmp_path / name)


@pytest.mark.parametrize(
    "lines",
    [
        ["We take", "text, audio, and video", "and more of it", "each day"],
        ["well, yes", "no, never", "oh, fine"],
        ["\tindented", "\tas well", "\tand this"],
        ["text", "audio", "speaker"],
        ['"an open quotation', "goes on"],
    ],
)
def test_prose_stays_prose(tmp_path, lines):
    (tmp_path / "t.txt").write_text("\n".join(lines))
    assert read_lines(tmp_path / "t.txt") == lines


@pytest.mark.parametrize("reader", [read_texts, stream_texts, read_lines, read_corpus])
def test_a_pipe_gives_every_row(reader):
    output, source = os.pipe()
    os.write(source, ("id\ttext\n" + "".join(f"{n}\tword\n" for n in range(3000))).encode())
    os.close(source)
    try:
        assert len(list(reader(Path(f"/dev/fd/{output}")))) == 3000
    finally:
        os.close(output)


def test_plain_text_is_streamed(tmp_path):
    (tmp_path / "t").write_text(f"{'word ' * 200}\n" * 5000)
    tracemalloc.start()
    count = sum(1 for _ in stream_texts(tmp_path / "t"))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 5000
    assert peak < 1_000_000


@pytest.mark.parametrize(
    "command",
    [
        "corpus split m.tsv -o out --dev 0 --test 0",
        "lm normalize m.tsv -l en -o out/train.tsv",
        "corpus import m.tsv -o out/train.tsv",
        "corpus augment m.tsv --snr 10 -o out",
    ],
)
def test_other_columns_are_carried_along(cli, command):
    Path("m.tsv").write_text(f"Consent Given\tid\tpath\ttext\tnotes\n=no\ta\t{EXAMPLE}\t2 cats\t\n")
    assert cli(*command.split()).status == 0
    [row] = read_manifest(next(Path("out").glob("*.tsv")), with_audio=True)
    assert row.extra == (("Consent Given", "=no"), ("notes", ""))
