"""Numbers in English."""

import datetime
from dataclasses import replace

import regex

from plait.text.spoken.expressions import Expression
from plait.text.spoken.verbalizer import UnspeakableError, Verbalizer, by_rules

_MONTHS = regex.split(
    " ", "January February March April May June July August September October November December"
)
# In lower case, `may` and `march` are more often verbs.
_MONTH = regex.compile(
    "|".join(
        f"{name}|{name.upper()}|{name[:3]}" + ("" if name[:2] == "Ma" else f"|{name.lower()}")
        for name in [*_MONTHS, "Sept"]
    )
)
_BEFORE_A_YEAR = regex.compile(r"(?i)(?:\b(?:in|since|year|until|circa)|[A-Z]\w+\.? \d\d?\w*,?) $")
_BEFORE_EITHER = ("by", "from", "to", "of", "after", "before", "around")  # a year or an amount
_PLURAL = regex.compile(r"(?i)(?!(?:is|was|has|as|this|his|its)$)\w*[^\Wsu]s|people|men|women|feet")
_SCALES = {"k": "thousand", "m": "million", "b": "billion", "bn": "billion"}
_CURRENCIES = {  # the singular, and a hundredth of it
    "$": ("dollar", "cent"),
    "US$": ("US dollar", "cent"),
    "USD": ("US dollar", "cent"),
    "S$": ("Singapore dollar", "cent"),
    "SGD": ("Singapore dollar", "cent"),
    "HK$": ("Hong Kong dollar", "cent"),
    "NT$": ("Taiwan dollar", "cent"),
    "€": ("euro", "cent"),
    "£": ("pound", "penny"),
    "₹": ("rupee", "paisa"),
    "Rs": ("rupee", "paisa"),
    "RM": ("ringgit", "sen"),
    "RMB": ("yuan", "fen"),
}
_PLURALS = {"penny": "pence", "paisa": "paise", "half": "halves"} | {
    name: name for name in ("ringgit", "sen", "yuan", "fen")
}
_MEASURES = {
    "km": "kilometre",
    "cm": "centimetre",
    "mm": "millimetre",
    "kg": "kilogram",
    "mg": "milligram",
    "ml": "millilitre",
    "°": "degree",
}


def _named(name: str, count: int) -> str:
    return name if count == 1 else _PLURALS.get(name, f"{name}s")


def _pattern(name: str, rest: str = "") -> str:
    return f"{{}} {name}{rest}|{{}} {_named(name, 2)}{rest}"


class English(Verbalizer):
    code = "en"
    point = "point"
    minus = "minus {}"
    through = " to "
    units = (
        {symbol: _pattern(name) for symbol, (name, _) in _CURRENCIES.items()}
        | {symbol: _pattern(name) for symbol, name in _MEASURES.items()}
        | {
            "%": "{} percent",
            "°c": _pattern("degree", " Celsius"),
            "°f": _pattern("degree", " Fahrenheit"),
            "km/h": _pattern("kilometre", " per hour"),
            "mph": _pattern("mile", " per hour"),
        }
    )

    def quantity(self, expression: Expression) -> str:
        if expression.unit in ("st", "nd", "rd", "th") and expression.body.isdigit():
            return _ordinal(int(self.parse(expression.body)[0]))
        if expression.unit == "s" and regex.fullmatch(r"(1\d|20)\d0", expression.body):
            return _decade(_year(int(expression.body)))
        is_age = expression.previous_word.lower() in (
            "the",
            "my",
            "his",
            "her",
            "their",
            "early",
            "late",
        )
        if expression.unit == "s" and is_age and regex.fullmatch(r"[2-9]0", expression.body):
            return _decade(self.cardinal(int(expression.body)))
        money = regex.fullmatch(r"([\d,]+)\.(\d\d)", expression.body)
        if money and expression.currency in _CURRENCIES and not expression.scale:
            whole, cents = super().quantity(replace(expression, body=money[1])), int(money[2])
            change = f"{self.cardinal(cents)} {_named(_CURRENCIES[expression.currency][1], cents)}"
            if cents and money[1] == "0" and not expression.is_negative:
                return change
            return f"{whole} and {change}" if cents else whole
        return super().quantity(expression)

    def counting(self, number: int, expression: Expression) -> str:
        if (
            expression.currency
            or expression.unit
            or expression.is_negative
            or "," in expression.body
        ):
            return self.cardinal(number)
        follows_month = _MONTH.fullmatch(expression.previous_word.rstrip("."))
        if (
            1 <= number <= 31
            and _MONTH.fullmatch(expression.next_word)
            and "-" not in expression.body
        ):
            article = "" if expression.previous_word.lower() == "the" else "the "
            return f"{article}{_ordinal(number)} of"
        if _PLURAL.fullmatch(expression.next_word):
            return self.cardinal(number)
        if 1 <= number <= 31 and follows_month:
            return _ordinal(number)
        earliest = 1010 if follows_month or _BEFORE_A_YEAR.search(expression.before) else 1900
        is_doubtful = (
            expression.previous_word.lower() in _BEFORE_EITHER and not expression.next_word
        )
        if is_doubtful and 1010 <= number < earliest and number % 100:
            raise UnspeakableError
        return _year(number) if earliest <= number < 2100 else self.cardinal(number)

    def scale(self, written: str) -> str:
        if not written.isascii() or written == "millones":
            raise UnspeakableError
        return _SCALES.get(written.lower(), written)

    def time(self, hour: int, minute: int | None, expression: Expression) -> str:
        words = [self.cardinal(hour)]
        if minute:
            words += ["oh"] * (minute < 10) + [self.cardinal(minute)]
        elif not expression.unit and expression.next_word.lower() != "o":
            words.append("o'clock" if 1 <= hour <= 12 else "hundred")
        return " ".join([*words, *expression.unit])

    def date(self, day: datetime.date) -> str:
        return f"{_MONTHS[day.month - 1]} {_ordinal(day.day)} {_year(day.year)}"

    def fraction(self, above: int, below: int) -> str:
        name = {2: "half", 4: "quarter"}.get(below) or _ordinal(below)
        return f"{self.cardinal(above)} {_named(name, above)}"


def _ordinal(number: int) -> str:
    return by_rules("en", "spellout-ordinal", number)


def _year(number: int) -> str:
    return by_rules("en", "spellout-numbering-year", number)


def _decade(first_year: str) -> str:
    return regex.sub("y$", "ie", first_year) + "s"
