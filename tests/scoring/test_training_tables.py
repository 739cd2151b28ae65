"""The errors in the table that ends a training run add up, with insertions in any language."""

import re

from plait.cli.reports import print_report
from plait.engines.hybrid.folder import HybridWeights
from plait.scoring.counts import Counts
from plait.training import network_report as ctc
from plait.training.hybrid import report as hybrid

COUNTS = {"qu": Counts(50, 49), "es": Counts(4, 3), "und": Counts(insertions=20)}


def cells(report, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "120")
    print_report(report)
    return [re.split(r"\s{2,}", line.strip()) for line in capsys.readouterr().out.splitlines()]


def test_ctc(capsys, monkeypatch):
    after = {"qu": Counts(50, 5), "es": Counts(4, 1)}
    report = ctc.CtcReport.model_construct(
        base="tiny",
        decoding=ctc.TunedDecoding(utterances=1, greedy_mer=0, mer=0, cer=0),
        comparison=ctc.BeforeAndAfter(utterances=1, before=COUNTS, after=after),
    )
    assert [row[1:] for row in cells(report, capsys, monkeypatch)[3:7]] == [
        ["50", "49 (98.0%)", "5 (10.0%)"],
        ["4", "3 (75.0%)", "1 (25.0%)"],
        ["0", "20", "0"],
        ["54", "72 (133.3%)", "6 (11.1%)"],
    ]


def test_hybrid(capsys, monkeypatch):
    stage = hybrid.StageResult(
        stage="mono",
        weights=HybridWeights(acoustic_scale=1),
        mer=72 / 54,
        cer=0.5,
        languages=COUNTS,
        errors=0,
    )
    report = hybrid.HybridReport.model_construct(utterances=1, stages=[stage], final=stage)
    assert cells(report, capsys, monkeypatch)[3:5] == [
        ["Tokens", "50", "4", "0", "54"],
        ["mono", "0.0", "49 (98.0%)", "3 (75.0%)", "20", "72 (133.3%)", "50.0%"],
    ]
