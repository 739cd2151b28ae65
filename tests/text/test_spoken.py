import pytest
from hypothesis import given
from hypothesis import strategies as st
from num2words import num2words

import plait
from plait.text.spoken import spell_out

ZH_EN = """
好评率在4.2分 > 好评率在四点二分
he gave 4.2 points > he gave four point two points
好评率在4.2分, he gave 4.2 points > 好评率在四点二分, he gave four point two points
我买了 3 apples 和 2 个梨 > 我买了 three apples 和 两 个梨
他考了95 which is good > 他考了九十五 which is good
the score is 95，很高 > the score is ninety five，很高
meeting在2:05 > meeting在两点零五分
我们3:30pm见 > 我们下午三点三十分见
涨了１５％，跌了5%-10% > 涨了百分之十五，跌了百分之五到十
第2名在2月2号花了2块 > 第二名在二月二号花了两块
有2200人和102个和10010元 > 有两千二百人和一百零二个和一万零一十元
2024年3月05日 > 二零二四年三月五日
日期是2024-03-05 > 日期是二零二四年三月五日
有5000年历史 > 有五千年历史
价格是¥12.50和$3万 > 价格是十二点五元和三万美元
今天-5℃，明天20-25°C > 今天零下五摄氏度，明天二十到二十五摄氏度
吃了1/2 > 吃了二分之一
it costs $1, $4.20, $0.01 or £2.50 > it costs one dollar, four dollars and twenty cents, one cent or two pounds and fifty pence
they raised $1.5 million and S$20k > they raised one point five million dollars and twenty thousand Singapore dollars
up 12.5% to 1,250,000 > up twelve point five percent to one million two hundred fifty thousand
it is -1°C or 30 °F > it is minus one degree Celsius or thirty degrees Fahrenheit
at 3:00, 9:05 a.m. or 5pm today > at three o'clock, nine oh five a m or five p m today
on March 5, 1999 and 21 May 2024 > on March fifth, nineteen ninety nine and the twenty first of May twenty twenty four
on 2024-03-05 and 13/5/2005 > on March fifth twenty twenty four and May thirteenth two thousand five
in the 1990s, 1950 people came 2nd > in the nineteen nineties, one thousand nine hundred fifty people came second
agent 007 ran 3-5km, 3/4 uphill > agent zero zero seven ran three to five kilometres, three quarters uphill
In 1072, he left > In ten seventy two, he left
a 3-day trip > a three-day trip
"""  # noqa: E501
OTHERS = """
hi,en: मेरे पास १५ रुपये और 2 laptops हैं > मेरे पास पन्द्रह रुपये और two laptops हैं
hi,en: सन 1947 में ₹2,50,000 और 4.5% > सन उन्नीस सौ सैंतालीस में दो लाख पचास हज़ार रुपये और चार दशमलव पाँच प्रतिशत
hi,en: version 3 का उपयोग > version three का उपयोग
mr: माझ्याकडे 2100 आणि २५० रुपये आहेत > माझ्याकडे दोन हजार एकशे आणि दोनशे पन्नास रुपये आहेत
es,en: tengo 21 años but she has 21 cats > tengo veintiún años but she has twenty one cats
es: hay 200 personas, 1 día y 1.000.000 de casas > hay doscientas personas, un día y un millón de casas
es: subió 4,2% en 2021 > subió cuatro coma dos por ciento en dos mil veintiuno
"""  # noqa: E501


@pytest.mark.parametrize(
    "case", [f"zh,en: {line}" for line in ZH_EN.strip().split("\n")] + OTHERS.strip().split("\n")
)
def test_numbers_take_the_language_around_them(case):
    languages, written, spoken = case.replace(": ", " > ", 1).split(" > ")
    result = spell_out(written, tuple(languages.split(",")))
    assert (result.text, result.left) == (spoken, ())


@pytest.mark.parametrize(
    ("languages", "text", "count"),
    [
        ("en", "an mp3 on 5G about COVID-19 in version 1.2.3", 4),
        ("en", "call 555-1234 or 91234567 on 3/4/2024, as we won 3-1 at 25:61", 5),
        ("en", "see https://example.com/a/12?id=3 for 2^8", 4),
        ("en", "it is " + "9" * 5000, 1),
        ("en", "By 1340, it had grown", 1),
        ("zh,en", "15", 1),
        ("zh,en", "电话13812345678", 1),
        ("es", "son 1,000 o 21 estudiantes a las 3:30", 3),
        ("zu,en", "ngifuna izinkomo 15 namuhla", 1),
    ],
)
def test_what_has_no_sure_reading_is_left_and_counted(languages, text, count):
    result = spell_out(text, tuple(languages.split(",")))
    assert (result.text, result.spelled, len(result.left)) == (text, 0, count)


@given(st.integers(0, 10**9))
def test_cardinals_agree_with_num2words(number):
    english = num2words(number).replace(",", "").replace("-", " ").replace(" and", "")
    assert spell_out(f"{number:,}", ("en",)).text == english
    spanish = num2words(number, lang="es").replace("veintiuno mil", "veintiún mil")
    grouped = f"{number:,}".replace(",", ".")
    assert spell_out(grouped, ("es",)).text == spanish.replace("uno mil", "un mil")


@given(
    st.text("0129.,:/-%$°Cam 个年a第€st", max_size=14), st.sampled_from(["en", "zh", "es", "mr"])
)
def test_any_text_is_spelled_or_counted(text, language):
    result = spell_out(text, (language,))
    assert any(map(str.isdigit, result.text)) == bool(result.left)
    assert len(result.sources) == len(result.text.split())


def test_scoring_can_match_digits_with_words():
    references = ["he is fifteen", "我有两个apple", "fifteen"]
    hypotheses = ["he is 15", "我有2个apple", "15"]
    assert plait.score(references, hypotheses).total.errors == 3
    assert plait.score(references, hypotheses, normalize=True).total.errors == 0
