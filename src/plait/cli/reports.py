"""What `plait train` prints at the end."""

from collections.abc import Mapping
from itertools import chain

from plait.cli.terminal import console, messages, table
from plait.scoring.counts import Counts
from plait.scoring.summary import label, percent
from plait.training.ctc.report import CtcReport
from plait.training.hybrid.report import HybridReport
from plait.training.report import TrainingReport


def print_report(report: TrainingReport) -> None:
    if isinstance(report, CtcReport):
        _print_ctc(report)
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


def _print_ctc(report: CtcReport) -> None:
    compared, decoding, results = report.comparison, report.decoding, console(stderr=False)
    codes = _codes(compared.after, compared.before or {})
    before, after = (_with_total(side or {}, codes) for side in (compared.before, compared.after))
    rows = (
        [name, new.tokens, _errors(old) if compared.before else "-", _errors(new)]
        for name, old, new in zip([*map(label, codes), "All"], before, after, strict=True)
    )
    results.print(f"Errors and MER on {compared.utterances} development utterances:")
    results.print(table(["Language", ">Tokens", f">Before ({report.base})", ">After"], rows))
    results.print(
        f"On the {decoding.utterances} that the search was tuned on: MER {percent(decoding.mer)} "
        f"({percent(decoding.greedy_mer)} without the language model), CER {percent(decoding.cer)}"
    )
    for code in compared.worse:
        advice = "train for longer, or add speech in it with --pool"
        messages.print(f"{label(code)} got worse than with {report.base}: {advice}", style="yellow")


def _codes(*scores: Mapping[str, Counts]) -> list[str]:
    """List the languages, with those that only inserted words are in, so that errors add up."""
    return list(dict.fromkeys(chain(*scores)))


def _with_total(languages: Mapping[str, Counts], codes: list[str]) -> list[Counts]:
    return [*(languages.get(code, Counts()) for code in codes), sum(languages.values(), Counts())]


def _errors(counts: Counts) -> str:
    return f"{counts.errors} ({percent(counts.mer)})" if counts.tokens else str(counts.errors)
