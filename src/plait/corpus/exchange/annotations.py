"""Long recordings that are annotated in tiers, in ELAN or in Praat."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import regex

from plait.audio.decode import AUDIO_SUFFIXES
from plait.corpus.exchange.collector import Collector
from plait.corpus.exchange.elan import parse_elan
from plait.corpus.exchange.folder import files_in
from plait.corpus.exchange.language_tiers import labels_during, with_languages
from plait.corpus.exchange.textgrid import parse_textgrid
from plait.corpus.exchange.tiers import Annotated, Tier, matching, unclear_speech
from plait.corpus.settings import ImportSettings
from plait.files import folder_of
from plait.text.tokens import scoring_tokens
from plait.types.utterance import Utterance, folded

SUFFIXES = (".eaf", ".textgrid")
_MIN_OVERLAP = 0.1  # seconds; anything less is a boundary that was set a little late
_UNCLEAR = r"unintel\w*|inaudible|unclear|incomprehensible|ininteligible|unk|\?+"
_UNINTELLIGIBLE = regex.compile(
    rf"(?i)\b(?:xxx+|yyy)\b|\?\?\?|\*\*\*|\(\(\s*\)\)|[\[(<{{]\s*(?:{_UNCLEAR})\s*[\])>}}]"
)
# Labels that only tell the speakers of one recording apart, such as `A`, `S1` and `Speaker 2`.
_LOCAL_LABEL = regex.compile(
    r"(?i)(?:(?:speaker|spk|sp|s|p|participant|channel)[ _-]?)?(?:[a-z]|\d{1,2})"
    r"|default|unknown|speaker|text|transcript(?:ion)?|segments|utterances?|words"
)


@dataclass(frozen=True, order=True)
class _Turn:
    start: float
    end: float
    tier: int
    text: str


def read(source: Path, collector: Collector) -> None:
    """Import one annotation file, or all those in a folder."""
    paths = files_in(source, SUFFIXES) if source.is_dir() else [source]
    recordings_in = cache(_recordings_in)
    for path in paths:
        parts = path.relative_to(source).with_suffix("").parts if source.is_dir() else [path.stem]
        with collector.at(path):
            text = collector.text(path)
            is_elan = path.suffix.lower() == ".eaf" or text.lstrip().startswith("<")
            annotated = parse_elan(text, folder_of(path)) if is_elan else parse_textgrid(text)
            if not (audio := recording_of(path, annotated, recordings_in)):
                raise ValueError(
                    f"found no audio; put it beside this file, as {path.stem}.wav or the like"
                )
            recording = Utterance("-".join(parts), "", audio, extra=collector.partial_mark(path))
            _add_turns(path, recording, annotated, collector, is_one_of_many=len(paths) > 1)


def _add_turns(
    path: Path,
    recording: Utterance,
    annotated: Annotated,
    collector: Collector,
    *,
    is_one_of_many: bool,
) -> None:
    settings = collector.settings
    language_tiers = matching(annotated.tiers, settings.language_tier)
    tiers = _speech_tiers([t for t in annotated.tiers if t not in language_tiers], settings.tier)
    turns = sorted(
        _Turn(start, end, index, " ".join(text.split()))
        for index, tier in enumerate(tiers)
        for start, end, text, is_timed in tier.intervals
        if is_timed
    )
    for _ in range(sum(len(tier.intervals) + tier.unplaced for tier in tiers) - len(turns)):
        collector.skip("without times")
    unclear = {turn for turn in turns if _is_unintelligible(turn.text, settings.unclear_marks)}
    spoken = [turn for turn in turns if turn in unclear or scoring_tokens(turn.text)]
    for turn in sorted(set(turns) - set(spoken)):
        collector.skip("without words", f"{path}: at {turn.start:.2f} s")
    overlapping = _overlapping(spoken)
    for number, turn in enumerate(spoken, start=1):
        with collector.at(f"{path}: at {turn.start:.2f} s"):
            if turn in unclear or turn in overlapping:
                collector.skip("unintelligible" if turn in unclear else "overlapping")
                continue
            tier = tiers[turn.tier]
            utterance = replace(
                recording,
                id=f"{recording.id}-{number:04}",
                text=turn.text,
                speaker=_speaker(tier, recording.id, settings, is_one_of_many),
                start=turn.start + annotated.offset,
                end=turn.end + annotated.offset,
            )
            speaker_tiers = [other for other in language_tiers if other.speaker == tier.speaker]
            if labels := labels_during(speaker_tiers or language_tiers, turn.start, turn.end):
                utterance = with_languages(utterance, labels, turn.start)
            collector.add(utterance)


def _speaker(tier: Tier, recording: str, settings: ImportSettings, is_one_of_many: bool) -> str:
    """A participant is a person. A tier's name may be only a part in that one recording."""
    is_named = bool(tier.participant) or "@" in tier.name
    is_local = _LOCAL_LABEL.fullmatch(tier.speaker) or (is_one_of_many and not is_named)
    return f"{recording}/{tier.speaker}" if is_local and not settings.shared_tiers else tier.speaker


def _speech_tiers(tiers: Sequence[Tier], patterns: tuple[str, ...]) -> list[Tier]:
    """Choose the tiers of speech. A guess is refused, as a tier may hold translations or notes."""
    if patterns:
        return matching(tiers, patterns)
    filled = [tier for tier in tiers if any(interval.is_timed for interval in tier.intervals)]
    participants = {tier.participant for tier in filled}
    if not filled:
        raise ValueError("has no timed annotations")
    if len(filled) > 1 and not (all(participants) and len(participants) == len(filled)):
        raise unclear_speech(filled)
    return filled


def _is_unintelligible(text: str, marks: tuple[str, ...]) -> bool:
    return bool(_UNINTELLIGIBLE.search(text)) or any(m.casefold() in text.casefold() for m in marks)


def _overlapping(turns: Sequence[_Turn]) -> set[_Turn]:
    overlapping = set()
    ongoing: list[_Turn] = []
    for turn in turns:
        ongoing = [other for other in ongoing if other.end - turn.start > _MIN_OVERLAP]
        overlapping.update([*ongoing, turn] if ongoing else [])
        ongoing.append(turn)
    return overlapping


def recording_of(
    path: Path, annotated: Annotated, recordings_in: Callable[[Path], dict[str, Path]] | None = None
) -> Path | None:
    """Find the linked recording, or one of the same name beside the file."""
    linked = next((audio for audio in annotated.media if audio.is_file()), None)
    return linked or (recordings_in or _recordings_in)(folder_of(path)).get(folded(path.stem))


def _recordings_in(folder: Path) -> dict[str, Path]:
    """Index the audio files by their stems. Of several with one stem, a WAV file is taken."""
    recordings = [path for path in folder.iterdir() if path.suffix.lower() in AUDIO_SUFFIXES]
    recordings.sort(key=lambda path: (path.suffix.lower() != ".wav", path), reverse=True)
    return {folded(path.stem): path for path in recordings if path.is_file()}
