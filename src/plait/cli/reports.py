"""What `plait train` prints at the end."""

from plait.cli.terminal import console, messages, table
from plait.scoring.counts import Counts
from plait.scoring.summary import label, percent
from plait.training.ctc.report import Report as CtcReport
from plait.training.hybrid.report import Report as HybridReport


def print_report(report: CtcReport | HybridReport) -> None:
    if isinstance(report, CtcReport):
        _print_ctc(report)
    else:
        _print_hybrid(report)


def _print_hybrid(report: HybridReport) -> None:
    results, final = console(stderr=False), report.final
    codes = [code for code, own in final.languages.items() if own.tokens]
    named = [(own.stage, f"{own.minutes:.1f}", own) for own in report.stages]
    rows = (
        [name, minutes, *map(percent, [own.mer, own.cer, *(own.languages[c].mer for c in codes)])]
        for name, minutes, own in [*named, (f"The model ({final.stage})", "", final)]
    )
    results.print(f"Errors on {report.utterances} development utterances, tuned on them:")
    results.print(
        table(["Stage", ">Minutes", ">MER", ">CER", *(f">{label(c)}" for c in codes)], rows)
    )


def _print_ctc(report: CtcReport) -> None:
    compared, decoding, results = report.comparison, report.decoding, console(stderr=False)
    before = compared.before or {}
    rows = [
        (label(code), own, before.get(code)) for code, own in compared.after.items() if own.tokens
    ]
    total = sum(before.values(), Counts()) if before else None
    rows.append(("All", sum(compared.after.values(), Counts()), total))
    results.print(f"Errors on {compared.utterances} development utterances:")
    results.print(
        table(
            ["Language", ">Tokens", f">Before ({report.base})", ">After"],
            [
                [name, new.tokens, percent(old.mer if old else None), percent(new.mer)]
                for name, new, old in rows
            ],
        )
    )
    results.print(
        f"On the {decoding.utterances} that the search was tuned on: MER {percent(decoding.mer)} "
        f"({percent(decoding.greedy_mer)} without the language model), CER {percent(decoding.cer)}"
    )
    for code in compared.worse:
        advice = "train for longer, or add speech in it with --pool"
        messages.print(f"{label(code)} got worse than with {report.base}: {advice}", style="yellow")
