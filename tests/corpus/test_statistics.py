import json
from pathlib import Path

import pytest
from builders import silence, write_wav


def stats(cli, content, *options):
    Path("m.tsv").write_text(content, encoding="utf-8")
    assert "CMI" in cli("corpus", "stats", "m.tsv", *options).out
    return json.loads(cli("corpus", "stats", "m.tsv", "--json", *options).out)


def test_worked_example(cli):
    result = stats(
        cli, "id\ttext\ttags\nu\ta b c d e f g h i b c l m\tEN EN HI HI - - HI HI EN EN EN HI HI\n"
    )
    assert [result[key] for key in ("cmi", "m_index", "i_index")] == pytest.approx(
        [45.4545, 0.9836, 0.3], abs=1e-4
    )
    assert (result["switches"], result["neutral_tokens"], result["hours"]) == (3, 2, None)
    assert result["languages"]["hi"]["span_lengths"] == {"2": 1, "4": 1}
    assert result["switch_bigrams"] == {"tokens": 3, "types": 3, "once": 1, "rare": 1}


def test_plain_text_and_no_switch_between_lines(cli):
    result = stats(cli, "我想book\n\nhello\n想book它\n")
    assert result["utterances_by_switches"] == {"0": 1, "1": 1, "2": 1}
    assert result["switch_bigrams"] == {"tokens": 3, "types": 2, "once": 0.5, "rare": 1}
    assert (result["cmi"], result["cmi_mixed"]) == pytest.approx((200 / 9, 100 / 3))


def test_hours_follow_spans_or_else_tokens(cli, tmp_path):
    write_wav(tmp_path / "a.wav", silence(36))
    result = stats(
        cli, "id\tpath\ttext\tspans\na\ta.wav\t我 a b c\t\nb\ta.wav\t我 a\t0-27:zh 27-36:en\n"
    )
    assert result["hours"] == pytest.approx(0.02)
    assert [language["hours"] for language in result["languages"].values()] == pytest.approx(
        [0.01, 0.01]
    )


def test_guessed_languages_are_said_to_be(cli):
    content = "id\ttext\ttags\tspeaker\na\tñuka casa\tqu es\tRaúl\nb\tshuk carro 12\t\trau\u0301l\n"
    mixed = stats(cli, content, "-l", "qu,es")
    assert (mixed["languages_guessed"], mixed["guessed_tokens"], mixed["speakers"]) == (True, 2, 1)
    assert "2 of 5 tokens are guessed" in cli("corpus", "stats", "m.tsv").out
    assert not stats(cli, "id\ttext\ttags\na\tñuka casa\tqu es\n")["languages_guessed"]
    assert "guessed" not in cli("corpus", "stats", "m.tsv").out
