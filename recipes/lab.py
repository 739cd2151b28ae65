"""What the recipes share: running each step once, and printing tables and verdicts."""

import json
import logging
import random
import signal
import sys
import tomllib
from argparse import ArgumentParser
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import plait
from plait.corpus.manifest import read_manifest, stream_texts, write_manifest
from plait.types.utterance import Utterance

_REPEATABLE = ("accent", "entries", "pool", "text")  # among the options of `plait train`


@dataclass(frozen=True)
class Run:
    """One system's hypotheses for a manifest, and their score."""

    reference: Path
    hypothesis: Path
    score: dict

    @property
    def errors(self):
        low, high = self.score["intervals"]["mer"]
        return f"{self.score['mer']:.1%} ({100 * low:.1f} to {100 * high:.1f})"

    def errors_in(self, language):
        return f"{self.score['languages'][language]['mer']:.1%}"

    @property
    def cer(self):
        return f"{self.score['cer']:.1%}"


class Lab:
    """Whatever is in the work folder is used again, also by the other recipes."""

    def __init__(self, description):
        parser = ArgumentParser(description=description)
        parser.add_argument("data", type=Path, help="the folder that the settings' paths start in")
        parser.add_argument("work", type=Path, help="a folder for models and results")
        parser.add_argument("--settings", type=Path, default=Path(__file__).with_name("open.toml"))
        parser.add_argument("--threads", type=int, default=0)
        given = parser.parse_args()
        self.data, self.work, self.threads = given.data, given.work, given.threads
        self.settings = tomllib.loads(given.settings.read_text(encoding="utf-8-sig"))
        self.work.mkdir(parents=True, exist_ok=True)
        kept, text = self.work / "settings.json", json.dumps(self.settings, sort_keys=True)
        if kept.exists() and kept.read_text() != text:
            parser.error(f"{self.work} was made with other settings; choose a new folder")
        kept.write_text(text)
        self._claims = []
        logging.basicConfig(format="%(message)s")
        logging.getLogger("plait").setLevel(logging.INFO)
        signal.signal(
            signal.SIGTERM, signal.default_int_handler
        )  # so that training saves its state
        sys.excepthook = _show_error

    def make(self, name, function, *arguments, **options):
        """Call a function of plait's with `output` in the work folder, unless that is there."""
        if not (path := self.work / name).exists():
            call(function, *arguments, **options, output=path)
        return path

    def train(self, name, manifest, section, pool=(), **options):
        """A recognizer, with the further options of `plait train` that the settings list."""
        listed = _as_keywords(section["options"])
        options["pool"] = [*listed.pop("pool", ()), *map(str, pool)]
        return self.make(name, plait.train, manifest, **listed | options, threads=self.threads)

    def manifest(self, name, rows):
        """Written once: a training run resumes only while its files stay as they are."""
        if not (path := self.work / f"{name}.tsv").exists():
            write_manifest(path, list(rows))
        return path

    def sample(self, name, source, share):
        """A smaller share is part of any larger one."""
        rows = read_manifest(source)
        random.Random(0).shuffle(rows)
        return self.manifest(name, rows[: round(share * len(rows))])

    def text(self, name, sources, share=1.0):
        """The start of some texts, as one manifest."""
        rows = [row for source in sources for row in stream_texts(source)]
        kept = enumerate(rows[: round(share * len(rows))])
        return self.manifest(name, (Utterance(str(n), r.text, tags=r.tags) for n, r in kept))

    def transcribe(self, name, manifest, model, **options):
        options |= {"model": str(model), "threads": self.threads}
        return self.make(name, plait.evaluate, manifest, **options)

    def evaluate(self, name, manifest, model, **options):
        hypothesis = self.transcribe(f"{name}.hypotheses.tsv", manifest, model, **options)
        return self.scored(manifest, hypothesis)

    def scored(self, reference, hypothesis):
        return Run(reference, hypothesis, plait.score(reference, hypothesis).to_dict())

    def perplexity(self, model, text, baseline):
        """Those of both, over the tokens that both know, and the interval of their ratio."""
        report = plait.lm.perplexity(model, text, against=baseline)
        [other] = report.against
        return report.perplexity, other.result.perplexity, other.ratio_interval

    def claim_fewer_errors(self, claim, run, baseline):
        report = plait.score(run.reference, run.hypothesis, against=baseline.hypothesis)
        self.claim_lower_rate(claim, report.to_dict()["difference"]["mer"])

    def claim_lower_rate(self, claim, gap):
        self._claim(claim, gap["value"], gap["interval"], " points")

    def claim_lower_perplexity(self, claim, model, text, baseline):
        after, before, interval = self.perplexity(model, text, baseline)
        self._claim(claim, after / before - 1, [edge - 1 for edge in interval], "%")

    def _claim(self, claim, change, interval, unit):
        low, high = interval
        verdict = "Held" if high < 0 else "Failed" if low > 0 else "Inconclusive"
        span = f"{100 * low:+z.1f} to {100 * high:+z.1f}"
        self._claims.append([claim, f"{100 * change:+z.1f}{unit}", span, verdict])

    def show_claims(self):
        table(["Claim", "Change", "95% interval", "Verdict"], self._claims)


def call(function, *arguments, **options):
    """Show the call on standard error, and make it."""
    show = partial(json.dumps, default=str, ensure_ascii=False)
    shown = [*map(show, arguments), *(f"{name}={show(value)}" for name, value in options.items())]
    package = function.__module__.removesuffix(".api")
    print(f"{package}: {function.__name__}({', '.join(shown)})", file=sys.stderr, flush=True)
    return function(*arguments, **options)


def _as_keywords(words):
    """Turn `["--max-minutes", "8", "--keep-stages"]` into keyword arguments."""
    values = {}
    for word in map(str, words):
        if word.startswith("--"):
            name, _, value = word[2:].partition("=")
            current = values.setdefault(name.replace("-", "_"), [])
            current += [value] if value else []
        else:
            current.append(word)
    return {
        name: given if name in _REPEATABLE else given[-1] if given else True
        for name, given in values.items()
    }


def _show_error(kind, error, traceback):
    if isinstance(error, plait.PlaitError):
        print(f"plait: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, plait.UsageError) else 1)
    if not isinstance(error, KeyboardInterrupt):
        sys.__excepthook__(kind, error, traceback)


def table(headings, rows):
    for cells in (headings, ["---"] * len(headings), *rows):
        texts = (f"{cell:.1f}" if isinstance(cell, float) else str(cell) for cell in cells)
        print(f"| {' | '.join(texts)} |")
    print(flush=True)
