"""What `plait train` prints at the end."""

from collections.abc import Mapping
from itertools import chain

from plait.cli.terminal import console, table
from plait.scoring.counts import Counts
from plait.scoring.summary import label, percent
from plait.training.hybrid.report import HybridReport
from plait.training.network_report import CtcReport, NetworkReport
from plait.training.report import TrainingReport


def print_report(report: TrainingReport) -> None:
    if isinstance(report, NetworkReport):
        _print_network(report)
    elif isinstance(report, HybridReport):
        _print_hybrid(report)


def _print_hybrid(report: HybridReport) -> None:
    results, final = console(stderr=False), report.final
    named = [(stage.stage, f"{stage.minutes:.1f}", stage) for stage in report.stages]
    named.append((f"The model ({final.stage})", "", final))
    codes = _codes(final.languages, *(stage.languages for stage in report.stages))
    rows: list[list[object]] = [
        ["Tokens", "", *(counts.tokens for counts in _with_total(final.languages, codes)), ""]
    ]
    rows += [
        [name, minutes, *map(_errors, _with_total(stage.languages, codes)), percent(stage.cer)]
        for name, minutes, stage in named
    ]
    headings = ["Stage", ">Minutes", *(f">{label(code)}" for code in codes), ">All", ">CER"]
    results.print(f"Errors and MER on {report.utterances} development utterances, tuned on them:")
    results.print(table(headings, rows))


def _print_network(report: NetworkReport) -> None:
    compared, results = report.comparison, console(stderr=False)
    codes = _codes(compared.after, compared.before or {})
    before, after = (_with_total(side or {}, codes) for side in (compared.before, compared.after))
    rows = (
        [name, new.tokens, _errors(old) if compared.before else "-", _errors(new)]
        for name, old, new in zip([*map(label, codes), "All"], before, after, strict=True)
    )
    results.print(f"Errors and MER on {compared.utterances} development utterances:")
    results.print(table(["Language", ">Tokens", f">Before ({compared.stock})", ">After"], rows))
    if isinstance(report, CtcReport):
        tuned = report.decoding
        results.print(
            f"On the {tuned.utterances} that the search was tuned on: MER {percent(tuned.mer)} "
            f"({percent(tuned.greedy_mer)} without the language model), CER {percent(tuned.cer)}"
        )


def _codes(*scores: Mapping[str, Counts]) -> list[str]:
    """List the languages, with those that only inserted words are in, so that errors add up."""
    return list(dict.fromkeys(chain(*scores)))


def _with_total(languages: Mapping[str, Counts], codes: list[str]) -> list[Counts]:
    return [*(languages.get(code, Counts()) for code in codes), sum(languages.values(), Counts())]


def _errors(counts: Counts) -> str:
    return f"{counts.errors} ({percent(counts.mer)})" if counts.tokens else str(counts.errors)
