"""The base of the number verbalizers. A subclass spells an expression out, or declines to."""

import datetime
from collections.abc import Mapping
from contextlib import suppress
from functools import cache, lru_cache
from typing import ClassVar

import regex
from unicode_rbnf import RbnfEngine

from plait.text.spoken.expressions import Expression

_MAX_DIGITS = 12
_MAX_BARE_DIGITS = 6  # a longer run is a telephone or serial number, unless it is round
_FRACTIONS = {"1/2", "1/3", "2/3", "1/4", "3/4"}  # others are as often dates or marks


class UnspeakableError(Exception):
    """There is no one right way to say it."""


class Verbalizer:
    code: ClassVar[str]
    rules: ClassVar[str] = "spellout-numbering"  # a rule set of Unicode's CLDR
    space: ClassVar[str] = " "
    point: ClassVar[str]
    minus: ClassVar[str]
    through: ClassVar[str]  # between the ends of a range
    # Patterns by symbol. Where the singular differs, it comes first, before a `|`.
    units: ClassVar[Mapping[str, str]]

    def say(self, expression: Expression) -> str:
        if expression.is_part_of_a_name:
            raise UnspeakableError
        if not (expression.currency or expression.is_negative) and (
            spoken := self._special(expression)
        ):
            return spoken
        if expression.currency and expression.unit:
            raise UnspeakableError
        return self.quantity(expression)

    def quantity(self, expression: Expression) -> str:
        ends = expression.body.split("-")
        if len(ends) > 1 and not _is_range(ends):
            raise UnspeakableError
        amount = self.through.join(self.number(end, expression) for end in ends)
        if expression.scale:
            amount += self.space + self.scale(expression.scale)
        if symbol := expression.currency or expression.unit:
            if symbol not in self.units:
                raise UnspeakableError
            forms = self.units[symbol].split("|")
            amount = forms[0 if expression.body == "1" and not expression.scale else -1].format(
                amount
            )
        return self.minus.format(amount) if expression.is_negative else amount

    def number(self, text: str, expression: Expression) -> str:
        whole, decimals = self.parse(text)
        if decimals:
            spoken = self.cardinal(int(whole)) if whole else ""
            return self.space.join(filter(None, [spoken, self.point, self.digits(decimals)]))
        if whole[0] == "0" and len(whole) > 1:
            return self.digits(whole)
        is_bare = text == whole and not (
            expression.currency or expression.unit or whole.endswith("000")
        )
        if is_bare and len(whole) > _MAX_BARE_DIGITS:
            raise UnspeakableError
        return self.counting(int(whole), expression)

    def parse(self, text: str) -> tuple[str, str]:
        """The digits before the decimal point, and after it. Groups may be Western or Indian."""
        match = regex.fullmatch(r"(\d*|[1-9]\d{0,2}(?:,\d\d\d?)*,\d{3})(?:\.(\d+))?", text)
        if not match or len(match[1].replace(",", "")) > _MAX_DIGITS:
            raise UnspeakableError
        return match[1].replace(",", ""), match[2] or ""

    def cardinal(self, number: int) -> str:
        return by_rules(self.code, self.rules, number)

    def counting(self, number: int, expression: Expression) -> str:
        """A whole number, in the form that the words around it call for."""
        return self.cardinal(number)

    def digits(self, text: str) -> str:
        return self.space.join(self.cardinal(int(digit)) for digit in text)

    def scale(self, written: str) -> str:
        raise UnspeakableError

    def time(self, hour: int, minute: int | None, expression: Expression) -> str:
        raise UnspeakableError

    def date(self, day: datetime.date) -> str:
        raise UnspeakableError

    def fraction(self, above: int, below: int) -> str:
        raise UnspeakableError

    def _special(self, expression: Expression) -> str | None:
        has_half = expression.unit in ("am", "pm")
        clock = regex.fullmatch(r"(\d\d?)(?:[:.]([0-5]\d))?", expression.body)
        if clock and (has_half or (":" in expression.body and not expression.unit)):
            if int(clock[1]) > (12 if has_half else 24):
                raise UnspeakableError
            return self.time(int(clock[1]), int(clock[2]) if clock[2] else None, expression)
        if expression.body in _FRACTIONS and not expression.unit:
            return self.fraction(*map(int, expression.body.split("/")))
        day = None if expression.unit else _date(expression.body)
        return self.date(day) if day else None


@lru_cache(maxsize=10_000)
def by_rules(code: str, rules: str, number: int) -> str:
    return str(_engine(code).format_number(number, ruleset_names=[rules]).text).replace("-", " ")


@cache
def _engine(code: str) -> RbnfEngine:
    return RbnfEngine.for_language(code)


def _date(body: str) -> datetime.date | None:
    """Year first, or year last where only one order of day and month makes a date."""
    if match := regex.fullmatch(r"([12]\d{3})([-/.])(\d\d?)\2(\d\d?)", body):
        orders = [(match[1], match[3], match[4])]
    elif match := regex.fullmatch(r"(\d\d?)([-/.])(\d\d?)\2([12]\d{3})", body):
        orders = [(match[4], match[1], match[3]), (match[4], match[3], match[1])]
    else:
        return None
    days = set()
    for order in orders:
        with suppress(ValueError):
            days.add(datetime.date(*map(int, order)))
    return days.pop() if len(days) == 1 else None


def _is_range(ends: list[str]) -> bool:
    """Not a score, and not a telephone number."""
    if len(ends) != 2 or not all(regex.fullmatch(r"(0|[1-9][\d,]{0,11})(\.\d+)?", e) for e in ends):
        return False
    is_telephone = len(ends[0]) in (3, 4) and len(ends[1]) == 4 and not ends[1].endswith("00")
    low, high = (float(end.replace(",", "")) for end in ends)
    return low < high and (not is_telephone or 1100 <= low < high < 2100)
