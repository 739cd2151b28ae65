"""One self-contained page that plays the audio, with the words coloured by language."""

import base64
import logging
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from html import escape
from itertools import groupby
from pathlib import Path

import jinja2

from plait.errors import AudioError
from plait.text.languages import language_name
from plait.types.spans import Span
from plait.types.transcript import Transcript, Word, clock, space_between
from plait.types.writing import direction, language_tag

logger = logging.getLogger(__name__)


def render(transcript: Transcript, folder: Path) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("plait.formats", "page"), autoescape=True, trim_blocks=True
    )
    counts = Counter(word.language for word in transcript.words).most_common()
    styles = {code: f"l{rank % 6}" for rank, (code, _) in enumerate(counts)}
    names = {code: escape(language_name(code)) for code in styles}
    environment.filters.update(
        clock=clock,
        direction=direction,
        language_name=language_name,
        word_elements=lambda words: "".join(_word_elements(words, styles, names)),
    )
    return environment.get_template("page.html").render(
        transcript=transcript,
        title=transcript.audio.name if transcript.audio else "Transcript",
        counts=counts,
        styles=styles,
        spans=_spans(transcript),
        audio=_embedded_audio(transcript.audio, transcript.track),
    )


def _word_elements(
    words: Sequence[Word], styles: Mapping[str, str], names: Mapping[str, str]
) -> Iterator[str]:
    """These are written here, as the template's escaping would take most of the page's time."""
    for index, word in enumerate(words):
        yield (
            f"{space_between(words[index - 1], word) if index else ''}"
            f'<span class="word {styles[word.language]}" lang="{escape(language_tag(word))}"'
            f' data-start="{word.start}" data-end="{word.end}"'
            f' title="{names[word.language]}, confidence {word.confidence:.2f}">'
            f"{escape(word.text)}</span>"
        )


def _spans(transcript: Transcript) -> Iterator[Span]:
    for segment in transcript.segments:
        for language, run in groupby(segment.words, lambda word: word.language):
            words = list(run)
            yield Span(words[0].start, words[-1].end, language)


def _embedded_audio(path: Path | None, track: int | None) -> str | None:
    """Embedded, since a link breaks when the page is moved, and browsers play few formats."""
    if path is None:
        return None
    from plait.audio.channels import readable_mono
    from plait.audio.decode import AudioFile
    from plait.audio.encode import to_mp3

    try:
        blocks = readable_mono(AudioFile.open(path, track=track))
        return base64.b64encode(to_mp3(blocks)).decode()
    except AudioError as error:
        logger.warning("%s; the page will have no sound", error)
        return None
