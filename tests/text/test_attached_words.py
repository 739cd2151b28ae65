"""Thai and its like are cut into words, which join back into the text with its own spaces."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from plait.corpus.manifest import read_manifest
from plait.engines.labelling import displayed
from plait.formats import json as json_format
from plait.formats.cues import cues
from plait.formats.translated import translation_only
from plait.pipeline.forced import untimed_words
from plait.pipeline.segments import sentences
from plait.text.tokens import MODEL_TOKENIZER, VERSION_1_TOKENIZER
from plait.text.words import is_attached, split_words, word_bounds
from plait.types.transcript import Segment, Transcript, Word, text_of

THAI = "พรุ่งนี้มีmeetingตอนเช้า ช่วยส่ง report ให้ฉันก่อน 10 โมงได้ไหม ขอบคุณมากสำหรับความช่วยเหลือ"


def words_of(text, step=0.3):
    return tuple(
        Word(text[start:end], n * step, n * step + 0.3, "th", 1, attached=is_attached(text, start))
        for n, (start, end) in enumerate(word_bounds(text))
    )


@pytest.mark.parametrize(
    "cut",
    [
        "ฉัน|ชอบ|กิน|ข้าว",
        "ไป|meeting|กัน|3|คน|(ใหม่)",
        '"ไป|ไหน"',
        "พ.ศ.",
        "ຂ້ອຍ|ມັກ|ເຂົ້າ",
        "ខ្ញុំ\u200b|ស្រលាញ់|អ្នក។",
        "ကျွန်တော်|မြန်မာ|စကားပြော",
        "བཀྲ་|ཤིས་|བདེ་|ལེགས།",
    ],
)
def test_words(cut):
    assert split_words(cut.replace("|", "")) == cut.split("|")


@given(
    st.lists(
        st.sampled_from(
            [
                *[
                    "ไป",
                    "ก",
                    "ั",
                    "བ",
                    "་",
                    "ខ្ញុំ",
                    "a",
                    "1",
                    ".",
                    ",",
                    "(",
                    ")",
                    "-",
                    "$",
                    "?",
                    "\u200b",
                ],
                " ",
                " ",
            ]
        ),
        max_size=14,
    )
)
def test_any_text_joins_back(pieces):
    text = " ".join("".join(pieces).split())
    assert text_of(words_of(text)) == text


def test_real_thai_joins_back(data):
    texts = [row.text for row in read_manifest(data / "many-read/th.tsv")]
    assert [text_of(words_of(text)) for text in texts] == texts
    assert 3 < len("".join(texts)) / len(split_words(" ".join(texts))) < 5


def test_spaces_survive_pauses_json_and_subtitles():
    assert Transcript(60, tuple(sentences(words_of(THAI, step=1.5), None))).text == THAI
    transcript = Transcript(60, (Segment(words_of(THAI)),))
    read = json_format.parse(json_format.render(transcript, Path()), Path("t.json"))
    assert read == transcript
    lines = [line for cue in cues(read) for line in cue.lines]
    assert len(lines) > 1
    assert " ".join(lines) == THAI  # lines end where phrases do


def test_translations_and_text_to_align():
    segment = Segment((Word("hello", 0, 5, "en", 1),), translation=THAI)
    assert translation_only(Transcript(5, (segment,), translated_to="th")).text == THAI
    assert text_of(untimed_words(THAI, ("th", "en"))) == THAI


def test_only_a_model_of_segmented_text_loses_its_spaces():
    times = {"ฉัน": 0, "ชอบ": 0.3, "กิน": 2, "pizza": 2.3}
    words = [Word(text, start, start + 0.3, "th", 1) for text, start in times.items()]
    assert text_of(displayed(words, (), MODEL_TOKENIZER)) == "ฉันชอบ กิน pizza"
    assert text_of(displayed(words, (), VERSION_1_TOKENIZER)) == "ฉัน ชอบ กิน pizza"


def test_tag(cli):
    Path("a.txt").write_text("ไปmeeting กัน\n", "utf-8")
    assert json.loads(cli("tag", "a.txt", "-l", "th,en", "--json").out)["words"] == [
        {"text": "ไป", "language": "th"},
        {"text": "meeting", "language": "en", "attached": True},
        {"text": "กัน", "language": "th"},
    ]
