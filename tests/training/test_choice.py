"""What `plait train` chooses without --engine or --base. Tiny stands in for the default model."""

from pathlib import Path

import pytest

from plait import UsageError
from plait.training import choice
from plait.training.network_settings import NetworkSettings
from plait.types.progress import ignore_progress

pytestmark = [pytest.mark.model, pytest.mark.usefixtures("train_extra")]


@pytest.fixture
def choose(data, tiny, tmp_path, monkeypatch):
    monkeypatch.setattr(choice, "load_model", lambda *_, **__: tiny)
    monkeypatch.setattr(choice, "_SAMPLE_SECONDS", 10)

    def run(manifest, languages, **given):
        settings = NetworkSettings(
            (data / manifest,), tmp_path / "m", languages, threads=1, **given
        )
        return choice.chosen(settings, ignore_progress)

    return run


ENGLISH = "en-read/test.tsv", ("en",)
MALAYALAM, KICHWA = ("ml-en/dev.tsv", ("ml", "en")), ("qu-es/dev.tsv", ("qu", "es"))


@pytest.mark.parametrize(
    ("speech", "given", "expected"),
    [
        (ENGLISH, {}, ("whisper", "turbo")),
        (MALAYALAM, {}, ("ctc", "turbo")),  # which Whisper knows, and spells badly
        (KICHWA, {"max_minutes": 20}, ("ctc", "turbo")),
        (KICHWA, {"max_minutes": 3}, ("ctc", "base")),
        (ENGLISH, {"max_minutes": 1}, ("ctc", "base")),
        (ENGLISH, {"engine": "ctc"}, ("ctc", "turbo")),
        (ENGLISH, {"text": (Path("more.txt"),)}, ("ctc", "turbo")),
        (ENGLISH, {"base": "small"}, ("ctc", "small")),
        (ENGLISH, {"freeze": 2}, ("ctc", "base")),
        (KICHWA, {"engine": "whisper"}, ("whisper", "turbo")),
    ],
)
def test_the_choice(speech, given, expected, choose):
    settings = choose(*speech, **given)
    assert (settings.engine, settings.base) == expected


def test_a_resumed_run_keeps_its_choice_when_it_gets_more_time(choose, caplog):
    with caplog.at_level("INFO", "plait.training"):
        choice.record_choice(choose(*KICHWA, max_minutes=3))
    assert "Chose --engine ctc --base base, as there is too little time" in caplog.text
    assert choose(*KICHWA, max_minutes=60).base == "base"
    assert choose(*KICHWA, max_minutes=60, overwrite=True).base == "turbo"


def test_whisper_refuses_text_for_a_language_model(choose):
    with pytest.raises(UsageError, match="--text is for"):
        choose(*ENGLISH, engine="whisper", text=(Path("more.txt"),))
