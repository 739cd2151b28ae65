"""Settle a draft's copies of its text, and make words of the one that holds the corrections."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate
from pathlib import Path

from plait.corpus.corrections import Copies, Merged, is_same, merge
from plait.corpus.settings import Level
from plait.errors import some
from plait.formats.readers.drafts import Document, Draft, UntimedWord, has_untimed
from plait.pipeline.edits import edited_words, marked_as_typed
from plait.pipeline.forced import as_sentences
from plait.pipeline.retagging import with_languages
from plait.pipeline.retiming import Stretch
from plait.text.words import split_words
from plait.types.transcript import Segment, Word

logger = logging.getLogger(__name__)

_TOOK_WORDS = (
    "the words and their segment's text differ at {}; took the words, and --corrected-in segments "
    "takes the text"
)
_TOOK_TEXT = (
    "the words and their segment's text differ at {}; took the text, and --corrected-in words "
    "takes the words"
)
_TOP_LEVEL = 'its top-level "text" differs at {}; left it out, and --corrected-in text takes it'
_NO_SEGMENT = "kept words that lie in no segment, at {}; --corrected-in segments leaves them out"


def settled(
    document: Document, path: Path, languages: Sequence[str], level: Level | None
) -> Iterator[Segment]:
    """The segments. Unless `level` names a copy, each choice that might be wrong is logged."""
    drafts, doubts = document.drafts, defaultdict[str, list[str]](list)
    # Where the words are as plait wrote them, a top-level text that differs is the correction.
    may_have_stale_text = not document.has_original_words
    has_segments = any(draft.text for draft in drafts)
    for draft, merged, room in zip(drafts, _merged(document, level), rooms(document), strict=True):
        old, place = draft.segment, f"{draft.start:.1f} s"
        if draft.text is None:
            if level != Level.SEGMENTS or not has_segments:
                doubts[_NO_SEGMENT] += [place] * has_segments
                words = with_languages(old.words, languages)
                yield from (replace(old, words=part.words) for part in as_sentences(words))
            continue
        is_from_top = merged.taken == Level.TEXT and not level
        is_stale = is_from_top and may_have_stale_text
        text = old.text if merged.text is None or is_stale else merged.text
        words = settled_words(draft, text, languages, room)
        if is_stale or merged.unplaced:
            doubts[_TOP_LEVEL].append(_with_lacking(place, merged.unplaced or merged.text, text))
        elif not (is_from_top or is_same(text, draft.text)):
            doubts[_TOOK_WORDS].append(_with_lacking(place, draft.text, text))
        elif document.text is None and not _only_adorns(words, old.words):
            doubts[_TOOK_TEXT].append(_with_lacking(place, old.text, text))
        if words:
            yield replace(old, words=tuple(words))
    if not level:
        _report(doubts, document, path)


def _report(doubts: dict[str, list[str]], document: Document, path: Path) -> None:
    for message, places in doubts.items():
        if places and not (message == _TOOK_WORDS and document.has_original_segments):
            logger.warning("%s: %s", path, message.format(some(places)))


def settled_words(draft: Draft, text: str, languages: Sequence[str], room: Stretch) -> list[Word]:
    """The words of `text`, which is one of the draft's copies or a merge of them."""
    old: Sequence[Word] = draft.segment.words
    is_unchanged = is_same(text, draft.segment.text)
    if draft.text is not None and not is_same(text, draft.text):
        old = marked_as_typed(old, draft.text)
    if is_unchanged and not any(" " in word.text for word in old):
        return with_languages(old, languages)
    timed = () if has_untimed(old) else old
    return edited_words(timed, text, (draft.start, max(draft.start, draft.end)), languages, room)


def merged_copies(document: Document, level: Level | None) -> list[Merged]:
    """Each segment's corrected text, from the three copies that a JSON has."""
    is_original = document.has_original_words
    copies = [
        Copies(draft.segment.text, draft.text or "", draft.has_typed_words, is_original)
        for draft in document.drafts
    ]
    return list(merge(copies, document.text or "", level))


def rooms(document: Document) -> list[Stretch]:
    """How far each segment can grow before it meets another of its channel."""
    drafts, limits = document.drafts, {}
    for channel in {draft.segment.channel for draft in drafts}:
        order = [index for index, draft in enumerate(drafts) if draft.segment.channel == channel]
        order.sort(key=lambda index: drafts[index].start)
        floors = accumulate((drafts[index].end for index in order), max, initial=0.0)
        ceilings = [*(drafts[index].start for index in order[1:]), document.header.duration]
        for index, floor, ceiling in zip(order, floors, ceilings, strict=False):
            limits[index] = min(floor, drafts[index].start), max(ceiling, drafts[index].end)
    return [limits[index] for index in range(len(drafts))]


def _merged(document: Document, level: Level | None) -> list[Merged]:
    """Of two copies either may be the correction. People edit sentences more often than words."""
    if document.text is not None:
        return merged_copies(document, level)
    is_original = document.has_original_segments

    def takes_words(draft: Draft) -> bool:
        # A word tier does not show where a script such as Thai has no spaces.
        differs = "".join(draft.segment.text.split()) != "".join((draft.text or "").split())
        return level == Level.WORDS if level else draft.has_typed_words or (is_original and differs)

    return [Merged(d.segment.text if takes_words(d) else d.text) for d in document.drafts]


def _only_adorns(new: Sequence[Word], old: Sequence[Word]) -> bool:
    """Whether all that was added is capitals and punctuation, which aligners leave out."""
    spoken = [word for word in new if any(map(str.isalnum, word.text)) or len(new) == len(old)]
    return len(spoken) == len(old) and all(
        before.text == after.text
        or (not isinstance(after, UntimedWord) and before.text in after.text + after.text.lower())
        for before, after in zip(old, spoken, strict=True)
    )


def _with_lacking(place: str, left_out: str | None, taken: str) -> str:
    """The place, with the words that only the copy that was left out has."""
    present = set(split_words(taken))
    lacking = " ".join(word for word in split_words(left_out or "") if word not in present)
    return f"{place} (without {lacking[:40]!r})" if lacking else place
