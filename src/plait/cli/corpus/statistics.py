"""The tables that `plait corpus stats` prints."""

from collections.abc import Mapping

from plait.cli.terminal import console, table
from plait.corpus.speaker_statistics import SpeakerStatistics
from plait.corpus.statistics import Bigrams, LanguageStatistics, Statistics
from plait.scoring.summary import label, percent

_LANGUAGE = ["Language", ">Tokens", ">Types", ">Hours", ">Spans", ">Mean", "Of 1, 2, 3, 4+ tokens"]
_BIGRAM = ["Bigrams", ">Tokens", ">Types", ">Seen once", ">Ten times or fewer"]
_SPEAKER = ["Speaker", ">Tokens", "Languages", ">Switches", ">In 100 tokens", ">A minute"]
_SPEAKERS_SHOWN = 20


def print_statistics(stats: Statistics) -> None:
    results = console(stderr=False)
    results.print(table(_LANGUAGE, [_language(*entry) for entry in stats.languages.items()]))
    if stats.languages_guessed:
        share = f"{stats.guessed_tokens:,} of {stats.tokens:,} tokens"
        results.print(f"The languages of {share} are guessed, as they have no tags.\n")
    measures: list[list[object]] = [
        ["Utterances", stats.utterances, f"{stats.mixed_utterances} switch"],
        ["Speakers", stats.speakers or "-", ""],
        ["Hours", _number(stats.hours), ""],
        ["Tokens", stats.tokens, f"{stats.mixed_tokens} mixed, {stats.neutral_tokens} neutral"],
        ["Switches", stats.switches, f"{_number(stats.switches_per_utterance)} an utterance"],
        ["With 0, 1, 2, 3+ switches", "", _shares(stats.utterances_by_switches, 0)],
        ["CMI", _number(stats.cmi), f"{_number(stats.cmi_mixed)} in utterances that switch"],
        ["M-index", _number(stats.m_index, 4), ""],
        ["I-index", _number(stats.i_index, 4), ""],
    ]
    results.print(table(["Measure", ">Value", ""], measures))
    bigrams = {"Across a switch": stats.switch_bigrams, "Within a language": stats.other_bigrams}
    results.print(table(_BIGRAM, [_bigrams(*entry) for entry in bigrams.items()]))
    if speakers := list(stats.by_speaker.items()):
        results.print(table(_SPEAKER, [_speaker(*entry) for entry in speakers[:_SPEAKERS_SHOWN]]))
    if speakers[_SPEAKERS_SHOWN:]:
        results.print(f"These speakers say most; --json gives all {len(speakers)}.")


def _language(code: str, stats: LanguageStatistics) -> list[object]:
    spans = [stats.spans, _number(stats.mean_span), _shares(stats.span_lengths, 1)]
    return [label(code), stats.tokens, stats.types, _number(stats.hours), *spans]


def _speaker(name: str, stats: SpeakerStatistics) -> list[object]:
    shares = ", ".join(f"{code} {part.share:.0%}" for code, part in stats.languages.items())
    switches = stats.switches + stats.switches_between_utterances
    rates = stats.switches_per_100_tokens, stats.switches_per_minute
    return [name, stats.tokens, shares, switches, *(_number(rate, 1) for rate in rates)]


def _bigrams(name: str, bigrams: Bigrams) -> list[object]:
    return [name, bigrams.tokens, bigrams.types, percent(bigrams.once), percent(bigrams.rare)]


def _number(value: float | None, places: int = 2) -> str:
    return "-" if value is None else f"{value:.{places}f}"


def _shares(histogram: Mapping[int, int], first: int) -> str:
    """The shares of three values from `first` on, and of all above them."""
    if not (total := sum(histogram.values())):
        return ""
    counts = [histogram.get(value, 0) for value in range(first, first + 3)]
    return " ".join(f"{count / total:.0%}" for count in [*counts, total - sum(counts)])
