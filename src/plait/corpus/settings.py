"""The settings of the corpus functions, from which their commands take their options."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from pydantic import AfterValidator, BeforeValidator, ValidationInfo

from plait.corpus.columns import COLUMNS
from plait.corpus.splicing.strategies import Strategy
from plait.errors import UsageError
from plait.settings import setting
from plait.text.languages import language_codes

CUTTING_MODEL = "base"  # a rough hypothesis is enough to find a text in
MAX_SECONDS = 26.0  # training leaves out longer clips


class Layout(StrEnum):
    KALDI = "kaldi"
    LHOTSE = "lhotse"
    NEMO = "nemo"
    COMMONVOICE = "commonvoice"
    TABLE = "table"
    FOLDER = "folder"
    ELAN = "elan"
    PRAAT = "praat"
    TRANSCRIPT = "transcript"


class Level(StrEnum):
    """Where a transcript's JSON has its text."""

    WORDS = "words"
    SEGMENTS = "segments"
    TEXT = "text"


class ExportLayout(StrEnum):
    KALDI = "kaldi"
    LHOTSE = "lhotse"
    NEMO = "nemo"


class SplitUnit(StrEnum):
    SPEAKER = "speaker"
    RECORDING = "recording"


class ValueRange(NamedTuple):
    low: float
    high: float


def _as_list(value: Any) -> Any:
    if isinstance(value, Mapping):
        return [f"{name}={heading}" for name, heading in value.items()]
    return [value] if isinstance(value, str) else value or ()


def _tier_patterns(entries: tuple[str, ...]) -> tuple[str, ...]:
    """A comma may be in a tier's name, or between two names."""
    return tuple(dict.fromkeys(name for entry in entries for name in (entry, *entry.split(","))))


def _as_range(value: Any, field: ValidationInfo) -> Any:
    """From a number, a pair, or text such as `5:20`."""
    if not isinstance(value, str):
        return (value, value) if isinstance(value, int | float) else value
    low, colon, high = value.partition(":")
    try:
        return (float(low), float(high if colon else low)) if value else None
    except ValueError:
        raise UsageError(
            f"--{field.field_name} takes a number, or two with a colon between; not {value!r}"
        ) from None


_Languages = Annotated[tuple[str, ...], BeforeValidator(language_codes)]
_Strings = Annotated[tuple[str, ...], BeforeValidator(_as_list)]
_Tiers = Annotated[_Strings, AfterValidator(_tier_patterns)]
_Range = Annotated[ValueRange | None, BeforeValidator(_as_range)]

_FORMAT_FLAGS, _LANGUAGE_FLAGS = ("--format", "-f"), ("--languages", "-l")
_SEED_HELP = "The same seed gives the same result."
_OVERWRITE_HELP = "Replace outputs that exist."


@dataclass(frozen=True, kw_only=True)
class ImportSettings:
    format: Layout | None = setting(
        None, flags=_FORMAT_FLAGS, help="The corpus's layout is detected unless this names it."
    )
    languages: _Languages = setting(
        (),
        flags=_LANGUAGE_FLAGS,
        metavar="zh,en",
        help="Give every utterance these languages, in place of those in the corpus.",
    )
    tier: _Tiers = setting((), help="Read speech from this tier, or a pattern such as 'text@*'.")
    language_tier: _Tiers = setting((), help="Read the languages from this tier, or a pattern.")
    shared_tiers: bool = setting(False, help="Tiers of one name are one speaker in all files.")
    unintelligible: _Strings = setting((), help="Leave out annotations that hold this mark.")
    column: _Strings = setting(
        (), metavar="text=NAME", help="Read a manifest's column from this heading of the table."
    )
    corrected_in: Level | None = setting(
        None, help="Read only this copy of a transcript's text, as the others are out of date."
    )
    checked: bool = setting(False, help="A person has checked the text; none is model-labelled.")
    cut: bool = setting(
        True, flags=("--cut/--no-cut",), help="Cut long recordings into clips to train on."
    )
    max_seconds: float = setting(MAX_SECONDS, min=5, help="Cut what is longer than this.")
    overwrite: bool = setting(False, help=_OVERWRITE_HELP)

    def __post_init__(self) -> None:
        if not all(name in COLUMNS and heading for name, heading in self.headings.items()):
            raise UsageError(
                f"--column takes OURS=THEIRS, where OURS is one of {', '.join(COLUMNS)}"
            )

    @property
    def headings(self) -> dict[str, str]:
        """The table's headings, by the manifest's names for those columns."""
        pairs = (entry.lower().partition("=") for entry in self.column)
        return {name.strip(): heading.strip() for name, _, heading in pairs}

    @property
    def unclear_marks(self) -> tuple[str, ...]:
        return tuple(filter(None, self.unintelligible))


@dataclass(frozen=True, kw_only=True)
class ReviewSettings:
    clips: int | None = setting(
        None, min=1, flags=("--clips", "-n"), help="List this many; 20 unless --minutes is given."
    )
    minutes: float | None = setting(None, min=0, help="List at most this much speech.")
    output: Path | None = setting(
        None, flags=("--output", "-o"), help="Write the clips here, as a manifest to correct."
    )
    overwrite: bool = setting(False, help=_OVERWRITE_HELP)


@dataclass(frozen=True, kw_only=True)
class ExportSettings:
    format: ExportLayout = setting(flags=_FORMAT_FLAGS, help="Write this toolkit's layout.")
    overwrite: bool = setting(False, help=_OVERWRITE_HELP)


@dataclass(frozen=True, kw_only=True)
class SplitSettings:
    dev: float = setting(0.1, min=0, max=1, help="The dev set gets this share of the text.")
    test: float = setting(0.1, min=0, max=1, help="The test set gets this share of the text.")
    by: SplitUnit | None = setting(
        None, help="Keep these apart. The default is speakers, or recordings with under six."
    )
    seed: int = setting(0, min=0, help=_SEED_HELP)
    overwrite: bool = setting(False, help=_OVERWRITE_HELP)

    @property
    def shares(self) -> dict[str, float]:
        return {"train": 1 - self.dev - self.test, "dev": self.dev, "test": self.test}


@dataclass(frozen=True, kw_only=True)
class SpliceSettings:
    count: int = setting(min=1, max=1_000_000, help="Make this many utterances.")
    strategy: Strategy = setting(Strategy.RANDOM, help="This chooses where sentences are cut.")
    languages: _Languages = setting(
        (),
        flags=_LANGUAGE_FLAGS,
        metavar="hi,mr",
        help="Name the language of each manifest, if they do not say.",
    )
    min_confidence: float = setting(
        0.1, min=0, max=1, help="Sources that align with less confidence are dropped."
    )
    # A shorter piece is often not understood alone, however well it is cut.
    min_tokens: int = setting(5, min=1, help="Each piece has at least this many tokens.")
    seed: int = setting(0, min=0, help=_SEED_HELP)
    overwrite: bool = setting(False, help=_OVERWRITE_HELP)


@dataclass(frozen=True, kw_only=True)
class AugmentSettings:
    snr: _Range = setting(
        None, parser=str, metavar="5:20", help="Add noise, this many dB below the speech."
    )
    noise: Path | None = setting(
        None, exists=True, help="Take the noise from this file or folder; else it is white."
    )
    pitch: _Range = setting(
        None, parser=str, metavar="-2:2", help="Shift the pitch by this many semitones."
    )
    speed: _Range = setting(
        None, parser=str, metavar="0.9:1.1", help="Multiply the speed by this factor."
    )
    copies: int = setting(1, min=1, max=100, help="Make this many copies of each utterance.")
    seed: int = setting(0, min=0, help=_SEED_HELP)
    overwrite: bool = setting(False, help=_OVERWRITE_HELP)
