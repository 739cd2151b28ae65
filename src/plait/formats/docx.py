"""A document for Word, in which each run has its language and each language a character style."""

import io
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from itertools import cycle
from pathlib import Path

import docx
import langcodes
from docx.document import Document
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_UNDERLINE
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls, qn
from docx.shared import Inches, Pt, RGBColor

from plait.errors import LanguageError
from plait.formats.docx_runs import COMPLEX, EAST_ASIAN, StyledText, paragraph_xml
from plait.formats.paragraphs import Outline, outline
from plait.formats.xml import legal
from plait.text.languages import UNDETERMINED, find_language
from plait.types.transcript import Transcript, clock
from plait.types.writing import LRM, RLM, ROMANISED, has_right_to_left, is_right_to_left

_LABEL_LOCALE = "en-US"  # of the words that plait adds
_GREY = RGBColor(0x5F, 0x66, 0x73)
# For the languages after the commonest. The underlines still tell them apart in black and white.
_LANGUAGE_LOOKS = (
    (RGBColor(0xAD, 0x4A, 0x00), WD_UNDERLINE.SINGLE),
    (RGBColor(0x0A, 0x73, 0x55), WD_UNDERLINE.DOTTED),
    (RGBColor(0x96, 0x30, 0x9A), WD_UNDERLINE.DASH),
    (RGBColor(0x1C, 0x54, 0xB2), WD_UNDERLINE.DOUBLE),
    (RGBColor(0x6B, 0x62, 0x00), WD_UNDERLINE.DOT_DASH),
)
_MAX_PROPERTY = 255  # characters


def render(transcript: Transcript, folder: Path) -> bytes:
    content, document = outline(transcript), docx.Document()
    samples = _samples(content, transcript.translated_to)
    locales = {tag: _locale(tag, text) for tag, text in samples.items()}
    _add_styles(document)
    styles = _add_language_styles(document, list(content.languages)[1:])
    _set_properties(document, content.title)
    _set_theme_languages(document, {locales[tag]: text for tag, text in samples.items()})

    # The library takes seconds to add the runs of a long recording one by one.
    translation_locale = locales.get(transcript.translated_to or UNDETERMINED)
    paragraphs = [*_heading(content, styles), *_body(content, styles, locales, translation_locale)]
    body = parse_xml(f"<w:body {nsdecls('w')}>{''.join(paragraphs)}</w:body>")
    body.append(document.element.body.sectPr)
    document.element.replace(document.element.body, body)
    document.save(file := io.BytesIO())
    return file.getvalue()


def _heading(content: Outline, styles: Mapping[str, str]) -> Iterator[str]:
    yield paragraph_xml("Title", [StyledText(content.title)])
    legend = [
        StyledText(name, _LABEL_LOCALE, styles.get(c)) for c, name in content.languages.items()
    ]
    if content.has_doubtful_words:
        legend.append(StyledText("Doubtful words", _LABEL_LOCALE, is_highlighted=True))
    separated = (text for entry in legend for text in (StyledText(" · ", _LABEL_LOCALE), entry))
    duration = StyledText(f"Duration {content.duration}", _LABEL_LOCALE)
    yield paragraph_xml("Normal", [duration, *separated])
    for remark in content.remarks:
        yield paragraph_xml("Notice", [StyledText(remark, _LABEL_LOCALE)])


def _body(
    content: Outline,
    styles: Mapping[str, str],
    locales: Mapping[str, str | None],
    translation_locale: str | None,
) -> Iterator[str]:
    for paragraph in content.paragraphs:
        is_rtl = paragraph.is_right_to_left
        label = [StyledText(clock(paragraph.start), _LABEL_LOCALE, "Time")]
        if paragraph.voice:
            label.insert(0, StyledText(paragraph.voice, style="Speaker"))
            # The mark keeps the time from running on with a name of the other direction.
            mark = RLM if is_rtl else LRM * has_right_to_left(paragraph.voice)
            label.insert(1, StyledText(f"{mark}  ", _LABEL_LOCALE))
        yield paragraph_xml("Turn", label, is_rtl)
        texts = [
            StyledText(text, locales[marks.tag], styles.get(marks.language), marks.is_doubtful)
            for text, marks in paragraph.runs
        ]
        yield paragraph_xml("Speech", texts, is_rtl)
        if text := paragraph.translation:
            translation = StyledText(text, translation_locale)
            yield paragraph_xml("Translation", [translation], is_right_to_left(text))


def _samples(content: Outline, translated_to: str | None) -> dict[str, str]:
    """All the text of each language tag, with the longest first."""
    texts: dict[str, list[str]] = {}
    for paragraph in content.paragraphs:
        for text, marks in paragraph.runs:
            texts.setdefault(marks.tag, []).append(text)
        if paragraph.translation:
            texts.setdefault(translated_to or UNDETERMINED, []).append(paragraph.translation)
    joined = {tag: "".join(pieces) for tag, pieces in texts.items()}
    return dict(sorted(joined.items(), key=lambda item: -len(item[1])))


def _locale(tag: str, text: str) -> str | None:
    """Word's dictionaries go by language and country, so a language gets its likeliest country.

    A romanised language keeps its script in the place of one, so that no dictionary applies.
    """
    code = tag.removesuffix(ROMANISED)
    try:
        language = find_language(code)
    except LanguageError:
        return None
    if tag != code:
        return language.code + ROMANISED
    likeliest, base = langcodes.get(language.code), language.code
    if language.scripts == ("Hani",):  # Word knows Cantonese only as the Chinese of Hong Kong
        base = language.family
        if len(text.encode("big5", "ignore")) > len(text.encode("gb2312", "ignore")):
            likeliest = likeliest.update_dict({"script": "Hant"})
    country = likeliest.maximize().territory
    return f"{base}-{country}" if country else base


def _add_styles(document: Document) -> None:
    styles = document.styles
    for name in ("Turn", "Speech", "Translation", "Notice"):
        styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH).base_style = styles["Normal"]
    for name in ("Speaker", "Time"):
        styles.add_style(name, WD_STYLE_TYPE.CHARACTER)
    turn = styles["Turn"].paragraph_format
    turn.keep_with_next, turn.space_before, turn.space_after = True, Pt(8), Pt(0)
    styles["Speech"].paragraph_format.space_after = Pt(4)
    styles["Translation"].paragraph_format.left_indent = Inches(0.3)
    styles["Speaker"].font.bold = styles["Speaker"].font.cs_bold = True
    styles["Notice"].font.italic = True
    for name in ("Time", "Translation", "Notice"):
        styles[name].font.color.rgb = _GREY


def _add_language_styles(document: Document, codes: list[str]) -> dict[str, str]:
    """Returns the id of each language's style, by which a user can change or drop its marking."""
    ids = {}
    for number, (code, look) in enumerate(zip(codes, cycle(_LANGUAGE_LOOKS)), start=2):
        style = document.styles.add_style(f"Language {number}", WD_STYLE_TYPE.CHARACTER)
        style.font.color.rgb, style.font.underline = look
        ids[code] = style.style_id
    return ids


def _set_properties(document: Document, title: str) -> None:
    """The library's template names its maker, is for an old Word, and says it is spell-checked."""
    properties = document.core_properties
    properties.title = legal(title)[:_MAX_PROPERTY]
    properties.author = properties.comments = ""
    properties.created = properties.modified = datetime.now(UTC)
    settings = document.settings.element
    for state in settings.findall(qn("w:proofState")):
        settings.remove(state)
    for setting in settings.iter(qn("w:compatSetting")):
        if setting.get(qn("w:name")) == "compatibilityMode":
            setting.set(qn("w:val"), "15")


def _set_theme_languages(document: Document, samples: Mapping[str | None, str]) -> None:
    """These choose the theme's fonts. The template's would set Chinese in a Japanese font."""
    element = document.settings.element.find(qn("w:themeFontLang"))
    for attribute, letters in (("w:eastAsia", EAST_ASIAN), ("w:bidi", COMPLEX)):
        if written := [name for name, text in samples.items() if name and letters.search(text)]:
            element.set(qn(attribute), written[0])
