"""Numbers in Spanish, where some agree with the noun that follows."""

from dataclasses import replace

import regex

from plait.text.languages import find_language
from plait.text.spoken.expressions import Expression
from plait.text.spoken.verbalizer import UnspeakableError, Verbalizer, by_rules

# Exceptions first. A noun that fits none of these leaves its number as it is.
_GENDERS = (
    (
        "feminine",
        r"(mano|foto|moto|radio|flor|mujer|noche|tarde|clase|calle|parte)(e?s)?|ve(z|ces)",
    ),
    ("masculine", r"(día|mapa|planeta|idioma|programa|clima|\w*ema|mes|país|hombre|dólar)(e?s)?"),
    ("masculine", r"\w+(os?|or(es)?|ajes?)|mill[oó]n(es)?|mil"),
    ("feminine", r"\w+(as?|[cs]i[oó]n(es)?|[dt]ad(es)?)"),
)


class Spanish(Verbalizer):
    code = "es"
    point = "punto"
    minus = "menos {}"
    through = " a "
    units = {
        "%": "{} por ciento",
        "€": "{} euro|{} euros",
        "US$": "{} dólar|{} dólares",  # a bare `$` is as often pesos
        "°": "{} grado|{} grados",
        "°c": "{} grado centígrado|{} grados centígrados",
    }

    def quantity(self, expression: Expression) -> str:
        spoken = super().quantity(expression)
        return str(regex.sub(r"(?<=ll[oó]n(?:es)?)(?= euro| dólar| grado)", " de", spoken))

    def number(self, text: str, expression: Expression) -> str:
        """Both marks are in use for both purposes."""
        if regex.fullmatch(r"[1-9]\d{0,2},\d{3}", text):
            raise UnspeakableError
        if regex.fullmatch(r"[1-9]\d{0,2}(\.\d{3})+(,\d+)?|\d+,\d+", text):
            swapped = text.translate(str.maketrans(".,", ",."))
            spoken = super().number(swapped, replace(expression, body=swapped))
            return spoken.replace(self.point, "coma")
        return super().number(text, expression)

    def counting(self, number: int, expression: Expression) -> str:
        noun, plain = expression.next_word.lower(), self.cardinal(number)
        forms = {gender: _agreeing(number, gender) for gender, _ in _GENDERS}
        if expression.currency or expression.unit:
            return plain if expression.unit == "%" else forms["masculine"]
        is_year = 1100 <= number < 2100 and expression.previous_word.lower() in ("en", "de", "año")
        if not noun or noun in find_language(self.code).phrase_openers.split() or is_year:
            return plain
        link = " de" if plain.endswith(("llón", "llones")) else ""
        if set(forms.values()) == {plain}:
            return plain + link
        for gender, pattern in _GENDERS:
            if regex.fullmatch(pattern, noun) and noun.endswith("s") == (number != 1):
                return forms[gender] + link
        raise UnspeakableError


def _agreeing(number: int, gender: str) -> str:
    """Hundreds of thousands agree with the noun as well, but those of millions do not."""
    spoken = by_rules("es", f"spellout-cardinal-{gender}", number)
    if gender == "feminine":
        return str(regex.sub(r"(?<=ient)os(?!.*illones)", "as", spoken))
    return spoken
