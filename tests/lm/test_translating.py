import gzip

import pytest

from plait.errors import FileError, UsageError
from plait.lm.dictionaries import read_dictionary
from plait.lm.translating import ReplacementStrategy, translate_segments
from plait.types.utterance import Utterance

CEDICT = """# CC-CEDICT
會議 会议 [hui4 yi4] /meeting/conference/CL:場|场[chang3]/
預訂 预订 [[yu4ding4]] /to book (a room)/to reserve/
項目 项目 [xiang4 mu4] /project/
"""
REAL = ["我们有一个meeting要开", "他有一个meeting要去", "他们今天想book酒店", "我们的老师很好"]
SOURCE = ["她有一个会议", "会议结束了", "我要预订机票", "这个项目很好", "会议", "这个meeting和会议"]


@pytest.fixture
def cedict(tmp_path):
    (tmp_path / "d.txt.gz").write_bytes(gzip.compress(CEDICT.encode()))
    return read_dictionary([tmp_path / "d.txt.gz"])


def made(dictionary, *strategies, source=SOURCE, real=REAL, languages=("zh", "en")):
    source, real = (
        [Utterance("", line) if isinstance(line, str) else line for line in lines]
        for lines in (source, real)
    )
    mixed = translate_segments(
        source, real, dictionary, languages, set(map(ReplacementStrategy, strategies))
    )
    return ["".join(row.text.split()) if "zh" in languages else row for row in mixed]


def test_cedict_loses_its_remarks(cedict):
    assert cedict["会", "议"] == {("meeting",), ("conference",)}
    assert cedict["book",] == {("预", "订")}


@pytest.mark.parametrize(
    "content",
    [
        "en\tes\nhouse\tcasa / hogar\nice cream\thelado\n",
        '\ufeffMy words\r\n\r\nEnglish,Spanish\r\nHouse,"casa, hogar"\r\n"ice cream",helado\r\n',
        "casa;house\nhogar;house (n.)\nhelado;ice cream\n",
        "house: casa hogar\nice_cream: helado\nhelado: ice_cream\n",
    ],
)
def test_two_columns_as_people_save_them(content, tmp_path):
    (tmp_path / "d.txt").write_bytes(content.encode())
    result = read_dictionary([tmp_path / "d.txt"])
    assert (result["house",], result["helado",]) == ({("casa",), ("hogar",)}, {("ice", "cream")})
    assert len(result) == 5


def test_a_file_that_is_no_dictionary(tmp_path):
    (tmp_path / "d.txt").write_text("one\ntwo\n")
    with pytest.raises(FileError, match=r"d\.txt: neither"):
        read_dictionary([tmp_path / "d.txt"])


def test_strategies(cedict):
    first, second, third = "她有一个meeting", "meeting结束了", "我要book机票"
    assert made(cedict, "plain") == [first, second, third]
    assert made(cedict, "repeated") == [first, second]
    assert made(cedict, "trigger-words") == [first]
    assert made(cedict, "trigger-pos", source=["她有两个会议", "她的会议"]) == ["她有两个meeting"]
    assert made(cedict, "repeated", "trigger-words") == [first]


def test_the_cap_follows_the_real_frequency(cedict):
    """Ten times the words, so ten times the two meetings of the real text."""
    real = ["我们 meeting 结束", "他们 meeting 开始"]
    assert len(made(cedict, "capped", real=real, source=["会议结束"] * 30)) == 20


def test_one_script_keeps_its_tags():
    dictionary = {("ice", "cream"): {("helado",)}}
    real = [Utterance("", "yo quiero mucho ice cream", tags=("es", "es", "es", "en", "en"))]
    texts = {"source": ["ella come un helado grande"], "real": real, "languages": ("es", "en")}
    [result] = made(dictionary, "plain", **texts)
    assert (result.text, " ".join(result.tags)) == (
        "ella come un ice cream grande",
        "es es es en en es",
    )
    with pytest.raises(UsageError, match="pos column"):
        made(dictionary, "trigger-pos", **texts)


def test_dictionary_lines_that_cannot_be_read_are_counted(tmp_path, caplog):
    (path := tmp_path / "a.tsv").write_text("casa\thouse\nperro\tdog\ngato\n")
    assert read_dictionary([path])[("casa",)] == {("house",)}
    assert "left out 1 lines, such as 'gato'" in caplog.text
