"""Tell from their names and times what the tiers of an ELAN or Praat file hold, and whose."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from enum import Enum

from plait.corpus.exchange.tiers import Interval, Tier, matching, unclear_speech

_MAX_OVERLAP = 0.5  # the share of a speaker's time for which another may be speaking too
_ROUNDING = 0.002  # seconds


class Role(Enum):
    """By the names that plait, Toolbox, FLEx, SayMore and the common aligners give them."""

    OTHER = (
        r"notes?|nt|comments?|phones?|phonemes?|syllables?|ref|segnum|mb|morph\w*|gloss\w*|gl|ge"
        r"|ps|pos|word-gls|(?-i:(?<!ORT-)MAU)|noises?|events?"
    )
    TRANSLATION = r"(?:free |phrase )*translations?|fte?|phrase-gls"
    LANGUAGES = r"languages?|lang|lid"
    WORDS = r"words?|wd|ORT-MAU"
    SPEECH = r"segments?|tx|text|transcript(?:ion)?|utterances?|sentences?|phrases?|speech|default"

    def search(self, tier: Tier) -> re.Match[str] | None:
        name = tier.name.partition("@")[0]
        return re.search(rf"(?i)(?<![^\W_])(?:{self.value})(?![^\W\d_])", name)


def role_of(tier: Tier) -> Role | None:
    return next((role for role in Role if role.search(tier)), None)


def voice_of(tier: Tier) -> str | None:
    """The participant, or the speaker in a name such as `words@Ana`, `Ana - words` or `Ana`."""
    role = role_of(tier)
    match = role and role.search(tier)
    if tier.participant or "@" in tier.name or not match:
        return " ".join(tier.speaker.split()) or None
    return " ".join(tier.name[: match.start()].strip(" _-").split()) or None


def speech_tiers(tiers: Sequence[Tier], patterns: tuple[str, ...]) -> list[Tier]:
    """Tiers with unknown names are speakers' if they take turns. Otherwise the user must say."""
    if patterns:
        return [tier for tier in matching(tiers, patterns) if role_of(tier) != Role.WORDS]
    filled = [tier for tier in tiers if any(interval.is_timed for interval in tier.intervals)]
    named = [tier for tier in filled if role_of(tier) == Role.SPEECH]
    others = [tier for tier in filled if role_of(tier) is None and not tier.parent]
    if named:
        return named + [tier for tier in others if _takes_turns(tier, named)]
    if not all(_takes_turns(tier, others) for tier in others):
        raise unclear_speech(filled)
    return others


def speech_of(tier: Tier, speech: Sequence[Tier]) -> list[Tier]:
    """The tiers of speech that a tier of words, languages or translations may belong to."""

    def layer(other: Tier) -> tuple[str | None, list[str]]:
        return voice_of(other), re.findall(r"-\d+$", other.name.partition("@")[0])

    return (
        [other for other in speech if tier.parent and tier.parent in (other.name, other.parent)]
        or [other for other in speech if layer(other) == layer(tier)]
        or [other for other in speech if voice_of(tier) in (None, voice_of(other))]
    )


def nearest(tier: Tier, interval: Interval) -> tuple[float, int]:
    """How long a tier's closest interval overlaps this one, and its index, or -1 if none does."""
    middle = bisect_right(tier.intervals, (interval.start + interval.end) / 2, key=_start)
    first = max(0, middle - 1)
    overlaps = (
        (min(other.end, interval.end) - max(other.start, interval.start), index)
        for index, other in enumerate(tier.intervals[first : middle + 1], first)
    )
    return max((pair for pair in overlaps if pair[0] > -_ROUNDING), default=(-_ROUNDING, -1))


def _start(interval: Interval) -> float:
    return interval.start


def _takes_turns(tier: Tier, speech: Sequence[Tier]) -> bool:
    """A tier with a participant of its own is that person's, however much the others speak."""
    others = [
        other
        for other in speech
        if other is not tier and not (tier.participant and other.participant != tier.participant)
    ]
    shared = sum(
        max([0.0, *(nearest(other, interval)[0] for other in others)])
        for interval in tier.intervals
    )
    return shared <= _MAX_OVERLAP * sum(end - start for start, end, *_ in tier.intervals)
