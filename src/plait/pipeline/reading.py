"""Read a transcript from any format that people correct, with the corrections."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Annotated, Self

from pydantic import BeforeValidator

from plait.corpus.settings import Level
from plait.errors import FileError, some
from plait.formats import readers
from plait.formats.readers.drafts import UNLABELLED, Document, has_untimed
from plait.pipeline.retiming import with_times
from plait.settings import setting, validated
from plait.text.languages import UNDETERMINED, language_tags
from plait.types.spacing import join_sentences
from plait.types.transcript import Transcript, languages_of

logger = logging.getLogger(__name__)

_LISTED = BeforeValidator(lambda value: [value] if isinstance(value, str) else value or ())


@dataclass(frozen=True)
class ReadSettings:
    tier: Annotated[tuple[str, ...], _LISTED] = setting((), help="The tiers of speech.")
    corrected_in: Level | None = setting(None, help="The copy of the text to read.")

    @classmethod
    def of(cls, tier: str | Iterable[str] | None, corrected_in: str | None) -> Self:
        given = {"tier": tier, "corrected_in": corrected_in}
        return validated(cls, given) if tier or corrected_in else cls()


def load(
    path: str | PathLike[str],
    *,
    languages: str | Iterable[str] | None = None,
    tier: str | Iterable[str] | None = None,
    corrected_in: str | None = None,
) -> Transcript:
    """Read plait's JSON, or an ELAN, Praat, SRT or VTT file, with any corrections made in it.

    Words without times share their segment's. `convert` aligns them to the audio.

    languages: Those that new words may be in, besides the ones that the file names.
    tier: The ELAN or Praat tiers that hold the speech, where that is not clear.
    corrected_in: The copy of the text to read where they differ: words, segments or text.
    """
    settings = ReadSettings.of(tier, corrected_in)
    return with_shared_times(read_untimed(Path(path), language_tags(languages), settings))


def read_untimed(path: Path, languages: tuple[str, ...], settings: ReadSettings) -> Transcript:
    """The transcript, in which the words that a person typed are still to be timed."""
    document = readers.read(path, settings.tier)
    if document.text is not None:
        _report_moved(path, document)
    if _is_settled(document):
        return replace(document.header, segments=tuple(d.segment for d in document.drafts))
    from plait.pipeline.settling import settled  # with the tagger, which is slow to import

    heard = languages_of(word for draft in document.drafts for word in draft.segment.words)
    candidates = (*languages, *heard, *document.languages)
    try:
        segments = tuple(settled(document, path, candidates, settings.corrected_in))
    except ValueError as error:
        raise FileError(f"{path}: {error}") from error
    transcript = replace(document.header, segments=segments)
    if transcript.languages == (UNDETERMINED,) and UNLABELLED in heard:
        logger.warning("%s: names no languages; to label its words, add them as in -l es,en", path)
    return replace(transcript, duration=max([transcript.duration, *(s.end for s in segments)]))


def with_shared_times(transcript: Transcript) -> Transcript:
    segments = (
        replace(segment, words=tuple(with_times(segment.words)))
        if has_untimed(segment.words)
        else segment
        for segment in transcript.segments
    )
    return replace(transcript, segments=tuple(segments))


def _is_settled(document: Document) -> bool:
    """Whether all copies of the text agree, and each word has a language."""
    segments = [draft.segment for draft in document.drafts]
    return (
        all(d.text == d.segment.text != "" and not d.has_typed_words for d in document.drafts)
        and all(word.language != UNLABELLED for segment in segments for word in segment.words)
        and document.text in (None, "", join_sentences(segment.text for segment in segments))
    )


def _report_moved(path: Path, document: Document) -> None:
    places = [
        f"{draft.start:.1f} s"
        for draft in document.drafts
        if draft.text == draft.segment.text != ""
        and (draft.start, draft.end) != (draft.segment.start, draft.segment.end)
    ]
    if places:
        message = "%s: the segment has other times than its words at %s; using the words'"
        logger.warning(message, path, some(places))
