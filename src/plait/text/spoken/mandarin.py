"""Numbers in Mandarin."""

import datetime

import regex

from plait.text.spoken.expressions import Expression
from plait.text.spoken.verbalizer import UnspeakableError, Verbalizer, by_rules

# Before these, 2 is 两. Before others, such as 月, 号 and 楼, it names a place in an order.
_MEASURE = regex.compile(
    r" ?(?!年级|年級)(?:小时|小時|星期|公[里斤]|美元|厘米"
    r"|[个個位名人只隻条條张張本件次遍种種天周週年岁歲点點分秒块塊元角毛斤米吨噸杯瓶碗份家]"
    r"|[辆輛台部篇句首双雙对對套间間场場倍度门門节節千万萬亿億百])"
)
_SIMPLIFIED = str.maketrans("萬億", "万亿")


class Mandarin(Verbalizer):
    code = "zh"
    rules = "spellout-cardinal"
    space = ""
    point = "点"
    minus = "负{}"
    through = "到"
    units = {
        "%": "百分之{}",
        "°": "{}度",
        "°c": "{}摄氏度",
        "°f": "{}华氏度",
        "¥": "{}元",
        "RMB": "{}元",
        "$": "{}美元",
        "US$": "{}美元",
        "USD": "{}美元",
        "S$": "{}新元",
        "SGD": "{}新元",
        "HK$": "{}港元",
        "NT$": "{}新台币",
        "RM": "{}令吉",
        "€": "{}欧元",
        "£": "{}英镑",
        "₹": "{}卢比",
        "km": "{}公里",
        "km/h": "每小时{}公里",
        "cm": "{}厘米",
        "mm": "{}毫米",
        "kg": "{}公斤",
        "mg": "{}毫克",
        "ml": "{}毫升",
    }

    def quantity(self, expression: Expression) -> str:
        spoken = super().quantity(expression)
        if expression.currency and regex.match(" ?[元块塊]", expression.after):
            spoken = spoken.removesuffix("元")  # the text names it again
        is_cold = expression.unit.startswith("°") or regex.match(" ?(摄氏)?度", expression.after)
        return f"零下{spoken[1:]}" if expression.is_negative and is_cold else spoken

    def number(self, text: str, expression: Expression) -> str:
        if expression.currency:
            text = regex.sub(r"(?<=\.\d*)0+$", "", text).removesuffix(".")
        if regex.fullmatch(r"0\d", text) and regex.match(" ?[月日号號]", expression.after):
            text = text[1:]
        return super().number(f"0{text}" if text.startswith(".") else text, expression)

    def counting(self, number: int, expression: Expression) -> str:
        is_span = (
            regex.match(" ?年(?:前|来|來|的历史|历史|之久)", expression.after) and not number % 100
        )
        if 1000 < number < 2200 and regex.match(" ?年", expression.after) and not is_span:
            return self.digits(str(number))
        if regex.search("第 ?$", expression.before) or expression.unit == "%":
            return self.cardinal(number)
        if number == 2:
            is_counted = expression.currency or expression.unit or _MEASURE.match(expression.after)
            return "两" if is_counted and not regex.match("分之", expression.after) else "二"
        spoken = by_rules("zh", "spellout-cardinal-alternate2", number)
        return spoken.replace("两百", "二百")

    def scale(self, written: str) -> str:
        if not regex.fullmatch(r"\p{Han}+", written):
            raise UnspeakableError
        return written.translate(_SIMPLIFIED)

    def time(self, hour: int, minute: int | None, expression: Expression) -> str:
        spoken = f"{'两' if hour == 2 else self.cardinal(hour)}点"
        if minute:
            spoken += f"{'零' * (minute < 10)}{self.cardinal(minute)}"
            spoken += "" if expression.after.startswith("分") else "分"
        elif expression.after.startswith(("点", "點")):
            spoken = spoken[:-1]
        if not expression.unit or regex.search("(午|早上|晚上|凌晨) ?$", expression.before):
            return spoken
        if expression.unit == "am":
            return ("凌晨" if hour % 12 < 6 else "上午") + spoken
        return ("中午" if hour == 12 else "下午" if hour < 7 else "晚上") + spoken

    def date(self, day: datetime.date) -> str:
        return (
            f"{self.digits(str(day.year))}年{self.cardinal(day.month)}月{self.cardinal(day.day)}日"
        )

    def fraction(self, above: int, below: int) -> str:
        return f"{self.cardinal(below)}分之{self.cardinal(above)}"
