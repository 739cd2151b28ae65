"""Read a transcript's JSON for a corpus, with the corrections that were made anywhere in it.

A corpus is trained on, so unlike `reading.py` this leaves out what is in conflict.
"""

import logging
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import compress
from pathlib import Path

from plait.corpus.corrections import Merged
from plait.corpus.exchange.collector import Collector
from plait.corpus.settings import Level
from plait.errors import some
from plait.formats.json import parse_document
from plait.formats.readers.drafts import TYPED, Document, Draft, is_typed
from plait.pipeline.segments import as_model_wrote
from plait.pipeline.settling import merged_copies, rooms, settled_words
from plait.text.languages import UNDETERMINED, language_codes
from plait.types.spans import MIXED
from plait.types.transcript import Transcript, Word, languages_of

logger = logging.getLogger(__name__)

_IN_DOUBT = {
    Level.WORDS: 'took the "words" for the correction, though a "text" differs, at {}; if that '
    "is the right one, give --corrected-in segments, or text for the top-level one",
    Level.TEXT: 'took the top-level "text" for the correction at {}; if it is out of date, give '
    "--corrected-in segments",
}


@lru_cache(maxsize=100)
def _language(name: str) -> str:
    """A person may have typed its name."""
    if (name := name.strip().lower() or UNDETERMINED) in (MIXED, UNDETERMINED):
        return name
    code, *others = language_codes(name) or (UNDETERMINED,)
    return MIXED if others else code


def read_corrected(text: str, path: Path, collector: Collector, is_from_page: bool) -> Transcript:
    """A segment whose corrections conflict is a problem for the `collector`, and is left out."""
    document = parse_document(text, path)
    is_from_model = bool(document.header.provenance) and not is_from_page
    document = replace(document, drafts=[_checked(d, is_from_model) for d in document.drafts])
    level = collector.settings.corrected_in
    merged = merged_copies(document, level)
    _report(path, document, merged, level)

    heard = languages_of(word for draft in document.drafts for word in draft.segment.words)
    languages = collector.settings.languages or (*heard, *document.languages)
    segments = []
    for draft, result, room in zip(document.drafts, merged, rooms(document), strict=True):
        if result.text is None:
            collector.problems.append(
                f"{path}: the segment at {draft.start:.1f} s is left out, as the corrections to "
                'its "words" and the texts are ambiguous; make them agree, or give --corrected-in'
            )
        elif result.text:
            words = settled_words(draft, result.text, languages, room)
            if result.taken:  # a person has read the segment, even if they only deleted from it
                words = [replace(word, confidence=TYPED) for word in words]
            segments.append(replace(draft.segment, words=_filling(words, draft)))
    return replace(document.header, segments=tuple(segments))


def _checked(draft: Draft, is_from_model: bool) -> Draft:
    words = (
        replace(
            as_model_wrote(word) if is_from_model and not is_typed(word) else word,
            language=word.language and _language(word.language),
        )
        for word in draft.segment.words
    )
    return replace(draft, segment=replace(draft.segment, words=tuple(words)))


def _report(path: Path, document: Document, merged: Sequence[Merged], level: Level | None) -> None:
    places = [f"{draft.start:.1f} s" for draft in document.drafts]
    for taken, message in () if level else _IN_DOUBT.items():
        doubtful = (result.taken == taken and result.text is not None for result in merged)
        if times := list(compress(places, doubtful)):
            logger.warning("%s: %s", path, message.format(some(times)))
    narrowed = (
        any(word.start < draft.start or word.end > draft.end for word in draft.segment.words)
        for draft in document.drafts
    )
    if times := list(compress(places, narrowed)):
        logger.warning(
            "%s: words lie outside their segment at %s; using their times", path, some(times)
        )
    texts = [result.unplaced for result in merged] or [(document.text or "").strip()]
    if unplaced := [repr(text[:40]) for text in texts if text]:
        logger.warning(
            '%s: left out what only the top-level "text" has, as it has no times (%s); if it was '
            'said, add a segment with its "start", "end" and "text"',
            path,
            some(unplaced),
        )


def _filling(words: Sequence[Word], draft: Draft) -> tuple[Word, ...]:
    """The segment keeps its sound where words at its edge were deleted, or its times widened."""
    first, *rest = words
    *rest, last = replace(first, start=min(first.start, draft.start)), *rest
    return *rest, replace(last, end=max(last.end, draft.end))
