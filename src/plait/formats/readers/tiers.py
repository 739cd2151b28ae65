"""Read ELAN's and Praat's files as transcripts."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from plait.corpus.cells import NEUTRAL
from plait.corpus.exchange.annotations import recording_of
from plait.corpus.exchange.elan import parse_elan
from plait.corpus.exchange.language_tiers import labels_during, with_languages
from plait.corpus.exchange.textgrid import parse_textgrid
from plait.corpus.exchange.tiers import Interval, Tier, names_of, unclear_speech
from plait.errors import some
from plait.files import folder_of
from plait.formats import Format
from plait.formats.readers.drafts import UNCHECKED, UNLABELLED, Document, Draft, with_voice
from plait.formats.readers.tier_roles import (
    Role,
    nearest,
    role_of,
    speech_of,
    speech_tiers,
    voice_of,
)
from plait.formats.readers.typed import check_times, language_of, untimed
from plait.text.languages import UNDETERMINED, language_codes
from plait.types.spans import MIXED, Part
from plait.types.transcript import Segment, Transcript, Word, counted
from plait.types.utterance import Utterance

logger = logging.getLogger(__name__)

MAX_TIERS = 200
_DEPENDENT_ROLES = (Role.WORDS, Role.LANGUAGES, Role.TRANSLATION)
_PAUSES = ("<eps>", "<p:>", "<sil>", "sil", "sp")  # what aligners write between words


@dataclass
class _Turn:
    """An interval of a tier of speech, and what other tiers have during it."""

    interval: Interval
    entries: dict[Role, list[Interval]] = field(default_factory=lambda: defaultdict(list))


def parse_tiers(text: str, kind: Format, path: Path, patterns: tuple[str, ...]) -> Document:
    annotated = parse_elan(text, folder_of(path)) if kind == Format.EAF else parse_textgrid(text)
    if len(annotated.tiers) > MAX_TIERS:
        raise ValueError(f"has over {MAX_TIERS} tiers, which is the limit")
    tiers = [_cleaned(tier, annotated.offset) for tier in annotated.tiers]
    speech = speech_tiers(tiers, patterns)
    by_role = {role: _of_role(role, tiers, speech, patterns) for role in _DEPENDENT_ROLES}
    read = [*speech, *(tier for chosen in by_role.values() for tier in chosen)]
    unread = [tier for tier in tiers if tier.intervals and tier not in read]
    if unread and not (speech or by_role[Role.WORDS]):
        raise unclear_speech(tiers)
    if unread and not patterns:
        logger.warning(
            "%s: did not read the tiers %s; --tier names those of speech", path, names_of(unread)
        )
    _report_left_out(path, read, by_role[Role.LANGUAGES])

    drafts = sorted(_drafts(path, speech, by_role), key=lambda draft: draft.start)
    target = next((language_of(tier.language) for tier in by_role[Role.TRANSLATION]), None)
    is_translated = any(draft.segment.translation for draft in drafts)
    header = Transcript(
        max([annotated.duration, *(draft.end for draft in drafts)]),
        (),
        audio=recording_of(path, annotated),
        translated_to=(target or UNDETERMINED) if is_translated else None,
    )
    labels = [i.text for tier in by_role[Role.LANGUAGES] for i in tier.intervals]
    names = dict.fromkeys([*(tier.language for tier in speech), *labels])
    known = (name for name in names if language_of(name) and name.lower() != MIXED)
    return Document(header, drafts, language_codes(known), checksum=annotated.checksum)


def _cleaned(tier: Tier, offset: float) -> Tier:
    pauses = _PAUSES if role_of(tier) == Role.WORDS else ()
    intervals = [
        Interval(round(start + offset, 3), round(end + offset, 3), " ".join(text.split()), is_timed)
        for start, end, text, is_timed in tier.intervals
        if text not in pauses
    ]
    for interval in intervals:
        check_times(interval.start, interval.end)
    return replace(tier, intervals=sorted(intervals, key=lambda interval: interval.start))


def _of_role(
    role: Role, tiers: Sequence[Tier], speech: Sequence[Tier], patterns: tuple[str, ...]
) -> list[Tier]:
    """Where tiers were chosen, the words and translations of other speakers are not wanted."""
    chosen = [tier for tier in tiers if role_of(tier) == role and tier not in speech]
    if not patterns or role == Role.LANGUAGES:
        return chosen
    return [tier for tier in chosen if tier.matches(patterns) or speech_of(tier, speech)]


def _report_left_out(path: Path, read: Sequence[Tier], language_tiers: Sequence[Tier]) -> None:
    for tier in read:
        if tier.unplaced:
            count = counted(tier.unplaced, "annotation")
            logger.warning("%s: left out %s without times on %r", path, count, tier.name)
    labels = {label.text for tier in language_tiers for label in tier.intervals}
    neutral = (NEUTRAL, UNDETERMINED)
    if unknown := sorted(repr(x) for x in labels if not language_of(x) and x not in neutral):
        logger.warning("%s: left out the labels that name no language: %s", path, some(unknown))


def _drafts(path: Path, speech: Sequence[Tier], by_role: dict[Role, list[Tier]]) -> Iterator[Draft]:
    turns = {id(tier): list(map(_Turn, tier.intervals)) for tier in speech}

    def languages_for(tier: Tier) -> list[Tier]:
        return [
            other for other in by_role[Role.LANGUAGES] if tier in speech_of(other, speech or [tier])
        ]

    for tier in by_role[Role.TRANSLATION]:
        if runs := _distribute(tier, Role.TRANSLATION, speech_of(tier, speech), turns):
            times = some([f"{run[0].start:.1f} s" for run in runs])
            logger.warning("%s: left out translations that have no speech, at %s", path, times)
    for tier in by_role[Role.WORDS]:
        owners = speech_of(tier, speech)
        for run in _distribute(tier, Role.WORDS, owners, turns):
            words = _words(run, languages_for(owners[0] if owners else tier))
            segment = with_voice(Segment(words), voice_of(tier))
            yield Draft(segment.start, segment.end, None, segment)
    for tier in speech:
        languages, voice = languages_for(tier), voice_of(tier)
        yield from (_draft(turn, languages, voice) for turn in turns[id(tier)])


def _distribute(
    tier: Tier, role: Role, owners: Sequence[Tier], turns: dict[int, list[_Turn]]
) -> list[list[Interval]]:
    """Give each interval to the turn that it overlaps most. Returns the runs that are in none."""
    runs: list[list[Interval]] = [[]]
    for interval in tier.intervals:
        overlaps = [(*nearest(owner, interval), id(owner)) for owner in owners]
        _, index, owner = max(overlaps, default=(0.0, -1, 0))
        if index < 0:
            runs[-1].append(interval)
        else:
            turns[owner][index].entries[role].append(interval)
            runs += [[]] * bool(runs[-1])
    return [run for run in runs if run]


def _draft(turn: _Turn, languages: Sequence[Tier], voice: str | None) -> Draft:
    start, end, text, _ = turn.interval
    entries = sorted(turn.entries[Role.WORDS], key=lambda entry: entry.start)
    translation = " ".join(entry.text for entry in turn.entries[Role.TRANSLATION]) or None
    labels = labels_during(languages, start, end)
    if entries and all(entry.is_timed for entry in entries):
        words = _words(entries, languages)
        # A word that was emptied leaves its language behind.
        lacks_word = len(labels) > len(words)
        is_edited = lacks_word or any(" " in word.text for word in words)
    else:
        words, is_edited = _labelled(" ".join(e.text for e in entries) or text, labels, turn), False
    segment = with_voice(Segment(words, translation=translation), voice)
    return Draft(start, end, text if entries else segment.text, segment, is_edited)


def _words(entries: Sequence[Interval], languages: Sequence[Tier]) -> tuple[Word, ...]:
    """These formats hold no confidence, nor whether anyone has checked a word."""
    words = []
    for entry in entries:
        labels = labels_during(languages, entry.start, entry.end)
        language = language_of(labels[0].text) if labels else UNLABELLED
        words.append(Word(entry.text, entry.start, entry.end, language, UNCHECKED))
    return tuple(words)


def _labelled(text: str, labels: Sequence[Interval], turn: _Turn) -> tuple[Word, ...]:
    """Untimed words, with languages if the labels give each word one."""
    start, end, *_ = turn.interval
    known = [label if language_of(label.text) else label._replace(text=NEUTRAL) for label in labels]
    tags = with_languages(Utterance("", text), known, start).tags if known else ()
    pieces = zip(text.split(), tags or [NEUTRAL] * len(text.split()), strict=True)
    return untimed((Part(f"{word} ", language_of(tag)) for word, tag in pieces), start, end)
