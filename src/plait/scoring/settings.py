"""The settings of scoring, which `score` and `evaluate` share."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from plait.settings import setting, validated
from plait.text.languages import language_codes
from plait.text.tokens import ScoringTokenizer
from plait.types.spans import MIXED


@dataclass(frozen=True)
class ScoringSettings:
    """A language or a letter that cannot be used is refused here, before any work is done."""

    embedded: tuple[str, ...] = setting(
        (),
        help="The embedded languages, on which PIER is measured; else all but the commonest.",
        metavar="en",
    )
    any_script: bool = setting(False, help="Also score with words in another script forgiven.")
    any_spelling: bool = setting(
        False, help="Forgive the spelling variants of romanised words, so that nahi matches nahin."
    )
    normalize: bool = setting(False, help="Write numbers out first, so that 15 matches fifteen.")
    letters: str = setting(
        "", help="Count these marks as letters, as for a glottal stop or length.", metavar='"\':"'
    )

    def __post_init__(self) -> None:
        names = [name.strip().lower() for name in ",".join(self.embedded).split(",")]
        codes = language_codes(name for name in names if name != MIXED)
        object.__setattr__(self, "embedded", codes + (MIXED,) * (MIXED in names))
        ScoringTokenizer(self.letters)

    @classmethod
    def of(cls, keywords: Mapping[str, Any]) -> Self:
        """Check a caller's keyword arguments. `embedded` may be one string, a list or None."""
        embedded = keywords.get("embedded") or ()
        listed = [embedded] if isinstance(embedded, str) else embedded
        return validated(cls, {**keywords, "embedded": listed}) if keywords else cls()
