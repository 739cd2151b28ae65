"""Find the numbers in a text, with their signs, currencies and units."""

import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass

import regex

from plait.types.spacing import UNSPACED

_CONTEXT = 40  # characters
_LETTER = rf"[[\p{{L}}\p{{M}}_]--[{UNSPACED}]]"
_EXPRESSION = regex.compile(
    rf"""(?P<sign>(?<!{_LETTER}|[\d%°℃℉)\-])[-−])?
    (?:(?P<currency>(?<!{_LETTER})(?:(?:US|S|HK|NT)\$|RMB?|Rs\.?|USD|SGD)|\p{{Sc}})\ ?)?
    (?P<body>(?:(?<![\w.])\.)?\d+(?:(?:[.,:：/~～–-]|[%％][~～–-])\d+)*+)
    (?(currency)(?P<scale>\ (?:thousand|[mbt]r?illion|lakh|crore|mil|millones
        |हज़ार|हजार|लाख|करोड़|कोटी)(?!{_LETTER})|(?:[kKmMB]|bn)(?!{_LETTER})|[百千]?[万亿萬億]|[百千])?)
    (?P<unit>\ ?(?:[%％℃℉€]|°\ ?[CF](?!{_LETTER})|°
        |(?:(?i:[ap]\.m\.|[ap]m)|km/h|mph|k[mg]|[cm]m|m[lg])(?!{_LETTER}))
      |(?:st|nd|rd|th|['’]?s)(?!{_LETTER}))?
    """,
    regex.VERBOSE | regex.V1,
)
# What makes it part of a name, an address or a formula, such as `mp3`, `COVID-19` or `2^8`.
_JOINED_BEFORE = regex.compile(rf"(?r)(?:{_LETTER}[-./:]?|[/=#@^*+×\\])$|://[!-~]*$", regex.V1)
_JOINED_AFTER = regex.compile(rf"[./]?{_LETTER}|[/=@^*+×\\\p{{No}}\p{{Sc}}‰]", regex.V1)


@dataclass(frozen=True)
class Expression:
    start: int
    end: int
    body: str  # ASCII digits, and the marks between them
    is_negative: bool
    currency: str
    scale: str  # after a sum of money, as in `$5 million`
    unit: str
    before: str
    after: str

    @property
    def is_part_of_a_name(self) -> bool:
        return bool(_JOINED_BEFORE.search(self.before) or _JOINED_AFTER.match(self.after))

    @property
    def previous_word(self) -> str:
        return next(reversed(self.before.split()), "")

    @property
    def next_word(self) -> str:
        """Empty where punctuation comes first."""
        match = regex.match(r"[\s-]?([\p{L}\p{M}]+)", self.after)
        return match[1] if match else ""


def find_expressions(text: str) -> Iterator[Expression]:
    for match in _EXPRESSION.finditer(text):
        start, end = match.span()
        body, currency, scale, unit = (
            unicodedata.normalize("NFKC", match[name] or "").replace(" ", "")
            for name in ("body", "currency", "scale", "unit")
        )
        if unit == "€" and not currency:
            currency, unit = unit, ""
        yield Expression(
            start,
            end,
            regex.sub(r"\d", lambda digit: str(int(digit[0])), regex.sub("%?[~–-]", "-", body)),
            bool(match["sign"]),
            currency.rstrip("."),
            scale,
            regex.sub("[.'’]", "", unit).lower(),
            text[max(0, start - _CONTEXT) : start],
            text[end : end + _CONTEXT],
        )
