"""Numbers in Hindi and Marathi."""

import regex

from plait.text.spoken.expressions import Expression
from plait.text.spoken.verbalizer import UnspeakableError, Verbalizer


class _Indic(Verbalizer):
    hundreds: str  # a pattern, for the years that are counted in them

    def counting(self, number: int, expression: Expression) -> str:
        if 1100 <= number < 2000 and expression.body.isdigit() and not expression.currency:
            century, rest = divmod(number, 100)
            spoken = self.hundreds.format(self.cardinal(century))
            return f"{spoken} {self.cardinal(rest)}" if rest else spoken
        return self.cardinal(number)

    def scale(self, written: str) -> str:
        if not regex.match(r"\p{Devanagari}", written):
            raise UnspeakableError
        return written


class Hindi(_Indic):
    code = "hi"
    point = "दशमलव"
    minus = "माइनस {}"
    through = " से "
    hundreds = "{} सौ"
    units = {"%": "{} प्रतिशत", "$": "{} डॉलर"} | dict.fromkeys(["₹", "Rs"], "{} रुपया|{} रुपये")


class Marathi(_Indic):
    code = "mr"
    point = "दशांश"
    minus = "उणे {}"
    through = " ते "
    hundreds = "{}शे"
    units = {"%": "{} टक्का|{} टक्के", "$": "{} डॉलर"} | dict.fromkeys(["₹", "Rs"], "{} रुपया|{} रुपये")

    def cardinal(self, number: int) -> str:
        """CLDR has no Marathi, and from a thousand up the library spells as in Hindi."""
        from indic_numtowords import num2words

        for size, name in ((10**7, "कोटी"), (10**5, "लाख"), (1000, "हजार")):
            if number >= size:
                count, rest = divmod(number, size)
                tail = "एकशे" if rest == 100 else self.cardinal(rest) if rest else ""
                return f"{self.cardinal(count)} {name} {tail}".strip()
        return str(num2words(number, lang=self.code))
