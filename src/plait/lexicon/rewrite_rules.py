"""Context-dependent rewrite rules, such as `c -> s / _ {e i}`, for letters or for phones."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import regex
from anyascii import anyascii

from plait.errors import FileError, LanguageError
from plait.files import read_text
from plait.lexicon.entries import Symbols
from plait.text.languages import find_language

FOLDER = Path(__file__).parent / "rules"
_EDGE = "#"
_LETTERS, _SOUNDS, _SPELLINGS = _SECTIONS = ("[letters]", "[sounds]", "[spellings]")
_NOTHING = ("0", "∅")
_ARROW = regex.compile(r"\s*(?:[-=]+>|→|>)\s*")
_ITEM = regex.compile(r"\{[^{}]*\}|[^\s{}]+")
_CLASS = regex.compile(r"([A-Z]+)\s*=\s*([^>]+)")
_SETTING = regex.compile(r"(?i)(language|like)\s*[:=]?\s+(\S[^>→]*)")

Pattern = tuple[frozenset[str], ...]


@dataclass(frozen=True)
class Rule:
    before: Pattern
    target: Pattern
    after: Pattern
    result: Symbols

    def fits(self, symbols: Sequence[str], at: int) -> bool:
        pattern, start = self.before + self.target + self.after, at - len(self.before)
        if start < 0 or start + len(pattern) > len(symbols):
            return False
        return all(symbols[index] in choices for index, choices in enumerate(pattern, start))

    def __call__(self, sounds: Symbols) -> Symbols:
        """From the right, as the deletion of schwas needs."""
        if self.target[0].isdisjoint(sounds):
            return sounds
        symbols = [_EDGE, *sounds, _EDGE]
        for at in range(len(sounds), 0, -1):
            if self.fits(symbols, at):
                symbols[at : at + len(self.target)] = self.result
        return tuple(symbols[1:-1])


@dataclass
class Rules:
    language: str | None = None
    letters: dict[str, list[Rule]] = field(default_factory=dict)  # by their first letter
    sounds: list[Rule] = field(default_factory=list)
    spellings: list[Rule] = field(default_factory=list)  # from sounds to Latin letters
    classes: dict[str, frozenset[str]] = field(default_factory=dict)

    def pronounce(self, word: str) -> Symbols:
        """At each letter the first rule that fits applies. Then each rule for sounds does."""
        plain = "".join(c if c in self.letters else anyascii(c).lower() for c in word)
        symbols, at = [_EDGE, *plain, _EDGE], 1
        sounds: Symbols = ()
        while at <= len(plain):
            rule = next((r for r in self.letters.get(symbols[at], ()) if r.fits(symbols, at)), None)
            sounds += rule.result if rule else ()
            at += len(rule.target) if rule else 1
        for change in self.sounds:
            sounds = change(sounds)
        return sounds

    def spell(self, sounds: Symbols) -> str:
        """Write sounds by the rules for spelling. One that no rule changes stands for itself."""
        for change in self.spellings:
            sounds = change(sounds)
        return "".join(sounds)

    def variants(self, sounds: Symbols) -> Iterator[Symbols]:
        """As an accent: with all its changes, and then with each alone."""
        together = sounds
        for rule in self.sounds:
            together = rule(together)
        if together != sounds:
            yield together
            yield from (rule(sounds) for rule in self.sounds)


@cache
def built_in(name: str) -> Rules:
    return read_rules(FOLDER / f"{name}.rules")


def find_accent(name: str) -> Rules:
    """One that comes with plait, or else a file."""
    included = {path.stem.removeprefix("accent-"): path for path in FOLDER.glob("accent-*.rules")}
    path = included.get(name.lower(), Path(name))
    if not path.exists():
        raise FileError(f"{name}: no such file, and plait's own accents are {', '.join(included)}")
    if not (rules := read_rules(path)).sounds:
        raise FileError(f"{path}: has no rules, such as `θ -> t`")
    return rules


def read_rules(path: Path) -> Rules:
    rules, section = Rules(), _SOUNDS
    inherited: list[Rules] = []
    for number, written in enumerate(read_text(path).split("\n"), 1):
        line = written.strip()
        try:
            if line.lower() in _SECTIONS:
                section = line.lower()
            elif setting := _SETTING.fullmatch(line):
                if setting[1].lower() == "like":
                    inherited.append(built_in(setting[2]))
                    rules.classes |= inherited[-1].classes
                else:
                    rules.language = find_language(setting[2]).code
            elif line and not line.startswith("#"):
                _add(rules, line, section)
        except (ValueError, LanguageError) as error:
            raise FileError(f"{path}: line {number}: {error}") from error
    for other in inherited:
        rules.sounds += other.sounds
        rules.spellings += other.spellings
        for letter, letter_rules in other.letters.items():
            rules.letters.setdefault(letter, []).extend(letter_rules)
    return rules


def _add(rules: Rules, line: str, section: str) -> None:
    is_spelling = section == _LETTERS
    if named := _CLASS.fullmatch(line):
        rules.classes[named[1]] = frozenset(named[2].split())
        return
    change, _, context = line.partition("/")
    sides, (before, place, after) = _ARROW.split(change), context.partition("_")
    if len(sides) != 2 or not all(map(str.strip, sides)) or (context and not place):
        raise ValueError("a rule reads `θ -> t`, or `t -> 0 / s _ #`")

    def pattern(text: str) -> Pattern:
        return tuple(_pattern(text, rules.classes, is_spelling=is_spelling))

    result = tuple(sound for sound in sides[1].split() if sound not in _NOTHING)
    if sides[0].strip() in _NOTHING or any(
        symbol.isascii() and symbol.isupper() for symbol in result
    ):
        raise ValueError("a rule changes some sounds into others, written in IPA")
    rule = Rule(pattern(before), pattern(sides[0]), pattern(after), result)
    if not rule.target or _EDGE in frozenset().union(*rule.target):
        raise ValueError(f"{_EDGE} is the edge of a word, and belongs after the /")
    if not is_spelling:
        (rules.spellings if section == _SPELLINGS else rules.sounds).append(rule)
    for letter in rule.target[0] if is_spelling else ():
        rules.letters.setdefault(letter, []).append(rule)


def _pattern(
    text: str, classes: dict[str, frozenset[str]], *, is_spelling: bool
) -> Iterator[frozenset[str]]:
    def choices(item: str) -> frozenset[str]:
        if item.isascii() and item.isupper() and item not in classes:
            raise ValueError(f"{item} is no class that was defined; sounds are written in IPA")
        return classes.get(item, frozenset([item]))

    for item in _ITEM.findall(text):
        if item[0] == "{":
            yield frozenset().union(*map(choices, item[1:-1].split()))
        else:
            yield from map(choices, item if is_spelling and not item.isupper() else [item])
