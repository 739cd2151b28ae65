import io
from dataclasses import replace
from html.parser import HTMLParser
from pathlib import Path

import docx
import pytest
import regex
from builders import segment, transcript
from docx.oxml.ns import qn
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

import plait
from plait import Notice, Part, Segment, Word
from plait.formats import render_file
from plait.types.writing import is_right_to_left


def spoken(*pairs, **fields):
    """A segment of the given texts and languages."""
    return Segment(tuple(Word(t, i, i + 1, c, 1) for i, (t, c) in enumerate(pairs)), **fields)


def word_paragraphs(result, style="Speech"):
    document = docx.Document(io.BytesIO(render_file(result, "docx").content))
    return [paragraph for paragraph in document.paragraphs if paragraph.style.name == style]


def languages_of(run):
    element = run.element.rPr.find(qn("w:lang"))
    attributes = {} if element is None else element.attrib
    return {name.partition("}")[2]: value for name, value in attributes.items()}


class Markdown(HTMLParser):
    """The text that a viewer shows inside each kind of element."""

    def __init__(self, result):
        super().__init__()
        self.texts, self._open = {}, []
        parser = MarkdownIt().enable(["table", "strikethrough"])
        self.feed(parser.render(plait.render(result, "md")))

    def handle_starttag(self, tag, attributes):
        self._open.append(tag)
        self.texts.setdefault(tag, []).append("")

    def handle_endtag(self, tag):
        assert self._open.pop() == tag

    def handle_data(self, text):
        for tag in self._open if "sub" not in self._open else ["sub"]:
            self.texts[tag][-1] += regex.sub("[\u200e\u200f]", "", text)


def test_paragraphs_follow_speakers_and_pauses():
    turns = [("One.", 0, "Ana"), ("Two.", 1, "Ana"), ("Three.", 2, "Bo"), ("Four.", 65, "Bo")]
    result = transcript(*(replace(segment(t, start=s), speaker=name) for t, s, name in turns))
    assert [p.text for p in word_paragraphs(result)] == ["One. Two.", "Three.", "Four."]
    labels = [p.text.split() for p in word_paragraphs(result, "Turn")]
    assert labels == [["Ana", "0:00"], ["Bo", "0:02"], ["Bo", "1:05"]]
    shown = Markdown(result).texts["p"][1:]
    assert shown == ["[0:00] Ana: One. Two.", "[0:02] Bo: Three.", "[1:05] Bo: Four."]


def test_a_long_turn_is_divided_between_sentences():
    result = transcript(*(segment("a b c d e f g h i j.", start=3 * i) for i in range(25)))
    assert [len(p.text.split()) for p in word_paragraphs(result)] == [100, 100, 50]


@pytest.mark.parametrize(
    ("text", "code", "native", "languages", "flag"),
    [
        ("hola", "es", None, {"val": "es-ES"}, None),
        ("开会", "zh", None, {"val": "zh-CN", "eastAsia": "zh-CN"}, None),
        ("開會", "zh", None, {"val": "zh-TW", "eastAsia": "zh-TW"}, None),
        ("開會", "yue", None, {"val": "zh-HK", "eastAsia": "zh-HK"}, None),
        ("मुझे", "hi", None, {"val": "hi-IN", "bidi": "hi-IN"}, "complex_script"),
        ("mujhe", "hi", "मुझे", {"val": "hi-Latn"}, None),
        ("نیا", "ur", None, {"val": "ur-PK", "bidi": "ur-PK"}, "rtl"),
        ("naya", "ur", "نیا", {"val": "ur-Latn"}, None),
        ("x", '"><b>', None, {}, "no_proof"),
    ],
)
def test_a_run_has_what_word_needs_for_its_script(text, code, native, languages, flag):
    result = transcript(Segment((Word(text, 0, 1, code, 1, native=native),)))
    [run] = word_paragraphs(result)[0].runs
    assert languages_of(run) == languages
    flags = [name for name in ("complex_script", "rtl", "no_proof") if getattr(run.font, name)]
    assert flags == ([flag] if flag else [])


def test_spaces_and_punctuation_run_as_their_paragraph_does():
    words = [("Hong", "en"), ("Kong", "en"), ("میں", "ur"), ("ہے", "ur"), ("office.", "en")]
    result = transcript(spoken(*words), spoken(("Fine.", "en")))
    urdu, english = word_paragraphs(result)
    assert [p._p.pPr.find(qn("w:bidi")) is not None for p in (urdu, english)] == [True, False]
    assert [run.text for run in urdu.runs if not run.font.rtl] == ["Hong Kong", "office"]
    assert Markdown(result).texts["div"] == ["\n[0:00] Hong Kong میں ہے office.\n"]


def test_languages_and_doubtful_words_are_marked():
    words = [*segment("我们想book，一个meeting room吗").words]
    words[1] = replace(words[1], confidence=0.2)
    parts = (Part("好", "zh"), Part("cute", "en"))
    result = transcript(Segment((*words, Word("好cute", 9, 10, "mixed", 1, parts))))
    runs = word_paragraphs(result)[0].runs
    assert [run.text for run in runs if run.font.highlight_color] == ["想"]
    underlined = [run for run in runs if run.style.font.underline]
    assert [run.text for run in underlined] == ["book，", "meeting room", "cute"]
    assert {languages_of(run)["val"] for run in underlined} == {"en-US"}
    shown = Markdown(result).texts
    assert shown["em"] == ["English (4 words)", "book", "meeting room", "cute"]
    assert shown["mark"] == ["Doubtful words", "想"]


def test_markdown_names_the_language_where_italics_would_not():
    result = transcript(spoken(("so", "en"), ("so", "en"), ("sí", "es"), ("oui", "fr")))
    assert Markdown(result).texts["sub"] == ["es", "fr"]


def test_notices_translations_and_the_partial_mark(tmp_path):
    first, second = replace(segment("你好"), translation="Hello."), segment("Fine.", start=1)
    result = replace(
        transcript(first, replace(second, translation="Fine.")),
        notices=(Notice(3, 65, "these words may be wrong"),),
        partial=True,
        translated_to="en",
    )
    remarks = ["This transcript is partial.", "0:03–1:05: these words may be wrong"]
    assert [p.text for p in word_paragraphs(result, "Notice")] == remarks
    assert [p.text for p in word_paragraphs(result, "Translation")] == ["Hello. Fine."]
    quoted = [text.strip() for text in Markdown(result).texts["blockquote"]]
    assert quoted == [*remarks, "→ Hello. Fine."]
    assert plait.save(result, tmp_path / "a.docx").name == "a.docx"


MARKUP = [*"\\`*_[]()<>&#~|$!-+=:.\"'1aأ我", "<b>", "&amp;", "](x)", "**", "---", "1."]
TEXTS = st.lists(st.sampled_from(MARKUP), min_size=1, max_size=4).map("".join)
SEGMENTS = st.builds(
    lambda pairs, speaker, translation: spoken(*pairs, speaker=speaker, translation=translation),
    st.lists(st.tuples(TEXTS, st.sampled_from(["en", "zh", "ar"])), min_size=1, max_size=6),
    TEXTS,
    TEXTS.map("{} so".format),
)


@settings(max_examples=200)
@given(SEGMENTS, TEXTS)
def test_text_stays_text_in_markdown(sentence, name):
    audio = Path(f"{name.replace('/', '')}.wav")
    shown = Markdown(transcript(sentence, audio=audio)).texts
    assert shown.keys() <= {"h1", "p", "strong", "em", "sub", "div", "blockquote"}
    assert shown["h1"] == [audio.name]
    assert shown["p"][1] == f"[0:00] {sentence.speaker}: {sentence.text}"
    assert shown["p"][2][2:] == sentence.translation


@settings(max_examples=10)
@given(SEGMENTS)
def test_text_stays_text_in_word(sentence):
    assert [paragraph.text for paragraph in word_paragraphs(transcript(sentence))] == [
        sentence.text
    ]


def test_characters_that_xml_cannot_hold_are_left_out():
    result = transcript(spoken(("a\x08b\uffff", "en"), speaker="\x1bAna"), audio=Path("\x01" * 300))
    assert word_paragraphs(result)[0].text == "ab"
    assert word_paragraphs(result, "Turn")[0].text.split() == ["Ana", "0:00"]


def test_silence_says_so():
    [notice] = word_paragraphs(plait.Transcript(5, ()), "Notice")
    assert notice.text == "No speech was found."


def test_render_gives_only_text():
    with pytest.raises(plait.UsageError, match="docx is not text"):
        plait.render(transcript(), "docx")
    assert render_file(transcript(), "docx").media_type.endswith("wordprocessingml.document")
    assert render_file(transcript(), "vtt") == (b"WEBVTT\n\n", "text/vtt; charset=utf-8")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Firefox رأيت فتاة واقفة تحت الشجرة.", True),
        ("meeting cancel ہو گئی", True),
        ("10 20 30 40 שלום", True),
        ("شكرا is what she said.", False),
        ("mujhe kal office jaana hai", False),
        ("", False),
    ],
)
def test_the_matrix_language_gives_the_direction(text, expected):
    assert is_right_to_left(text) == expected
