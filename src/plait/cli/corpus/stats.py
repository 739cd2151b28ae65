"""plait corpus stats"""

import json
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from plait.cli import options as shared
from plait.cli.terminal import console, table
from plait.corpus.manifest import read_texts
from plait.corpus.sounds import duration
from plait.corpus.statistics import Statistics, describe
from plait.corpus.tokens import taggers_for, tokenise
from plait.errors import FileError, UsageError
from plait.scoring.summary import label, percent
from plait.text.languages import language_codes
from plait.text.loading import load_tagger


def stats(
    manifest: Annotated[Path, typer.Argument(help="A manifest, or one utterance a line.")],
    languages: shared.Languages = None,
    tagger: shared.TaggerFile = None,
    as_json: shared.Json = False,
) -> None:
    """Count hours, tokens and switches, and measure how the languages mix."""
    utterances = read_texts(manifest)
    taggers = taggers_for(utterances, language_codes(languages), load_tagger(tagger))
    tokens = tokenise(utterances, taggers)
    if not len(tokens.ids):
        raise FileError(f"{manifest}: has no words")
    if not len(tokens.in_a_language):
        raise UsageError(f"{manifest}: name its languages, as in --languages es,en")
    found = describe(utterances, tokens, [duration(utterance) for utterance in utterances])
    if as_json:
        print(json.dumps(asdict(found), ensure_ascii=False))
    else:
        _print(found)


def _print(found: Statistics) -> None:
    results = console(stderr=False)
    languages = [
        [
            label(code),
            own.tokens,
            own.types,
            _number(own.hours),
            own.spans,
            _number(own.mean_span),
            _shares(own.span_lengths, 1),
        ]
        for code, own in found.languages.items()
    ]
    headings = [
        "Language",
        ">Tokens",
        ">Types",
        ">Hours",
        ">Spans",
        ">Mean",
        "Of 1, 2, 3, 4+ tokens",
    ]
    results.print(table(headings, languages))
    measures: list[list[object]] = [
        ["Utterances", found.utterances, f"{found.mixed_utterances} switch"],
        ["Speakers", found.speakers or "-", ""],
        ["Hours", _number(found.hours), ""],
        ["Tokens", found.tokens, f"{found.mixed_tokens} mixed, {found.neutral_tokens} neutral"],
        ["Switches", found.switches, f"{_number(found.switches_per_utterance)} an utterance"],
        ["With 0, 1, 2, 3+ switches", "", _shares(found.utterances_by_switches, 0)],
        ["CMI", _number(found.cmi), f"{_number(found.cmi_mixed)} in utterances that switch"],
        ["M-index", _number(found.m_index, 4), ""],
        ["I-index", _number(found.i_index, 4), ""],
    ]
    results.print(table(["Measure", ">Value", ""], measures))
    bigrams = [
        [name, own.tokens, own.types, percent(own.once), percent(own.rare)]
        for name, own in [
            ("Across a switch", found.switch_bigrams),
            ("Within a language", found.other_bigrams),
        ]
    ]
    results.print(
        table(["Bigrams", ">Tokens", ">Types", ">Seen once", ">Ten times or fewer"], bigrams)
    )


def _number(value: float | None, places: int = 2) -> str:
    return "-" if value is None else f"{value:.{places}f}"


def _shares(histogram: Mapping[int, int], first: int) -> str:
    """Of three values from `first` on, and of all above them."""
    total = sum(histogram.values())
    counts = [histogram.get(value, 0) for value in range(first, first + 3)]
    return (
        " ".join(f"{count / total:.0%}" for count in [*counts, total - sum(counts)])
        if total
        else ""
    )
