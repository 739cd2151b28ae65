"""`plait convert --replace`."""

from dataclasses import replace
from pathlib import Path

import pytest
from builders import segment, transcript

import plait
from plait import FileError, Segment, Word
from plait.pipeline.realignment import corrected_words


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def replaced(spoken, table):
    if isinstance(spoken, str):
        spoken = Segment(tuple(corrected_words([], spoken, 0, 5, ["en"])))
    Path("names.csv").write_text(table, "utf-8-sig")
    path = plait.save(transcript(spoken), "a.json")
    return plait.convert(path, replace="names.csv").transcript.segments[0]


@pytest.mark.parametrize(
    "table",
    [
        "Jon,John\nang mo Q,Ang Mo Kio",
        "Jon\tJohn\t\r\n\t\t\r\nang mo Q\tAng Mo Kio\t",
        'sep=;\n"Jon";"John"\nang mo Q;Ang Mo Kio\n',
        "# names\nJon → John\n\n“ang mo Q” -> Ang Mo Kio\n",
        '"Jon"\t"John"\n"ang mo Q"\t"Ang Mo Kio"\n',
        "Jon = John\nang mo Q = Ang Mo Kio\n",
        "Names\n\nNote,Correct,Wrong\nhost,John,Jon\n,Ang Mo Kio,ang mo Q\n",
        "| Find | Replace with |\n| --- | --- |\n| Jon | John |\n| ang mo Q | Ang Mo Kio |\n",
    ],
)
def test_tables_as_people_save_them(table):
    assert replaced("Jon is in Ang Mo Q.", table).text == "John is in Ang Mo Kio."


@pytest.mark.parametrize(
    ("table", "text", "expected"),
    [
        ("Don,Dawn", "“Don’s” don't, Donna, DON!", "“Dawn’s” don't, Donna, Dawn!"),
        ("Jon,Jon Smith", "Jon Smith met Jon.", "Jon Smith met Jon Smith."),
        ("new,knew\nnew yolk,New York", "New yolk, new. Yolk", "New York, knew. Yolk"),
        ("teh,the\nA,B\nB,A", "Teh A B", "The B A"),
        ("राम,राज", "राम रामायण रामू", "राज रामायण रामू"),
        ("张伟明,章为民", "我跟张伟明说了。", "我跟章为民说了。"),
        ("上海,Shanghai", "马上海边去上海。", "马上海边去Shanghai。"),
        ("ข้าว,ปลา", "ผมชอบกินข้าว นะ", "ผมชอบกินปลา นะ"),
    ],
)
def test_whole_words_and_phrases_are_replaced(table, text, expected):
    assert replaced(text, table).text == expected


def test_times_stay_and_the_new_words_are_not_taken_for_a_persons():
    old = replace(segment("我找Jon去sing a pore。", 1), translation="I ask Jon.")
    new = replaced(old, "Jon,John\nsing a pore,新加坡")
    assert new.words[-3:] == (
        replace(old.words[-5], text="John", confidence=0.999),
        old.words[-4],
        Word("新加坡。", old.words[-3].start, old.end, "zh", 0.999),
    )
    assert new.translation == "I ask John."


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("a,b\nc\n", "line 2: needs"),
        ("a,b\n\nc,d,e\n", "line 3: needs"),
        ("wrong,right\na,\n", "line 2: needs"),
        ("a,b\nA,c\n", "line 2: 'A' is to become 'c'"),
        ("", "no spellings"),
    ],
)
def test_a_bad_row_is_named(table, cause):
    with pytest.raises(FileError, match=f"names.csv: .*{cause}"):
        replaced("a", table)
