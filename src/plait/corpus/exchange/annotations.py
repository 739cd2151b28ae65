"""Long recordings that are annotated in tiers, in ELAN or in Praat."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

import regex

from plait.audio.decode import AUDIO_SUFFIXES
from plait.corpus.exchange.collector import Collector
from plait.corpus.exchange.folder import files_in
from plait.corpus.exchange.tiers import Annotated, Tier, read_elan, read_praat
from plait.corpus.manifest import Utterance
from plait.text.tokens import scoring_tokens

SUFFIXES = (".eaf", ".textgrid")
_MIN_OVERLAP = 0.1  # seconds; anything less is a boundary that was set a little late
_UNCLEAR = r"unintel\w*|inaudible|unclear|incomprehensible|ininteligible|unk|\?+"
_UNINTELLIGIBLE = regex.compile(
    rf"(?i)\b(?:xxx+|yyy)\b|\?\?\?|\*\*\*|\(\(\s*\)\)|[\[(<{{]\s*(?:{_UNCLEAR})\s*[\])>}}]"
)


@dataclass(frozen=True, order=True)
class _Turn:
    start: float
    end: float
    tier: int
    text: str


def read(source: Path, found: Collector) -> None:
    """From one file, or from all in a folder."""
    for path in files_in(source, SUFFIXES) if source.is_dir() else [source]:
        name = (
            "-".join(path.relative_to(source).with_suffix("").parts)
            if source.is_dir()
            else path.stem
        )
        with found.at(path):
            annotated = (read_elan if path.suffix.lower() == ".eaf" else read_praat)(path)
            for utterance in _utterances(name, annotated, _audio(path, annotated), found):
                found.add(utterance)


def _utterances(
    name: str, annotated: Annotated, audio: Path, found: Collector
) -> Iterator[Utterance]:
    tiers = _chosen(annotated.tiers, found.choices.tiers)
    found.left_out["without times"] += sum(tier.untimed for tier in tiers)
    turns = sorted(
        _Turn(start + annotated.offset, end + annotated.offset, index, " ".join(text.split()))
        for index, tier in enumerate(tiers)
        for start, end, text in tier.intervals
    )
    unclear = {
        turn for turn in turns if _is_unintelligible(turn.text, found.choices.unintelligible)
    }
    spoken = [turn for turn in turns if turn in unclear or scoring_tokens(turn.text)]
    found.left_out["without words"] += len(turns) - len(spoken)
    overlapping = _overlapping(spoken)
    for number, turn in enumerate(spoken, start=1):
        if turn in unclear or turn in overlapping:
            found.left_out["unintelligible" if turn in unclear else "overlapping"] += 1
            continue
        tier = tiers[turn.tier]
        speaker = tier.speaker or tier.name.partition("@")[2] or tier.name
        yield Utterance(
            f"{name}-{number:04}", turn.text, audio, speaker, start=turn.start, end=turn.end
        )


def _chosen(tiers: Sequence[Tier], patterns: tuple[str, ...]) -> list[Tier]:
    """Unasked, only what is certain: a tier of translations or notes is not speech."""
    filled = [tier for tier in tiers if tier.intervals]
    names = ", ".join(repr(tier.name) for tier in filled) or "none"
    if patterns:
        chosen = [tier for tier in tiers if any(_matches(tier.name, own) for own in patterns)]
        if not chosen:
            raise ValueError(f"has no tier {' or '.join(patterns)}; its tiers are {names}")
        return chosen
    speakers = {tier.speaker for tier in filled}
    if len(filled) > 1 and not (all(speakers) and len(speakers) == len(filled)):
        raise ValueError(f"say with --tier which of its tiers hold the speech: {names}")
    return filled


def _matches(name: str, pattern: str) -> bool:
    name, pattern = name.strip().casefold(), pattern.strip().casefold()
    return name == pattern or fnmatchcase(name, pattern)


def _is_unintelligible(text: str, marks: tuple[str, ...]) -> bool:
    return bool(_UNINTELLIGIBLE.search(text)) or any(m.casefold() in text.casefold() for m in marks)


def _overlapping(turns: Sequence[_Turn]) -> set[_Turn]:
    found = set()
    sounding: list[_Turn] = []
    for turn in turns:
        sounding = [other for other in sounding if other.end - turn.start > _MIN_OVERLAP]
        found.update([*sounding, turn] if sounding else [])
        sounding.append(turn)
    return found


def _audio(path: Path, annotated: Annotated) -> Path:
    """The linked recording, or one of the same name beside the file."""
    beside = [
        other for other in sorted(path.parent.iterdir()) if other.suffix.lower() in AUDIO_SUFFIXES
    ]
    named = [other for other in beside if other.stem.casefold() == path.stem.casefold()]
    for audio in [*annotated.media, *sorted(named, key=lambda p: p.suffix.lower() != ".wav")]:
        if audio.is_file():
            return audio
    raise ValueError(f"found no audio; put it beside this file, as {path.stem}.wav or the like")
