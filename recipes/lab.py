"""What the recipes share: running plait's commands once, and printing tables and verdicts."""

import json
import random
import shlex
import subprocess
import sys
import tomllib
from argparse import ArgumentParser
from dataclasses import dataclass
from pathlib import Path

from plait.corpus.manifest import Utterance, read_manifest, stream_texts, write_manifest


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
        parser.add_argument("--threads", default="0")
        given = parser.parse_args()
        self.data, self.work, self.threads = given.data, given.work, ["--threads", given.threads]
        self.settings = tomllib.loads(given.settings.read_text(encoding="utf-8-sig"))
        self.work.mkdir(parents=True, exist_ok=True)
        kept, text = self.work / "settings.json", json.dumps(self.settings, sort_keys=True)
        if kept.exists() and kept.read_text() != text:
            parser.error(f"{self.work} was made with other settings; choose a new folder")
        kept.write_text(text)
        self._claims = []

    def plait(self, *arguments):
        words = [str(argument) for argument in arguments]
        print("$ plait", shlex.join(words), file=sys.stderr, flush=True)
        done = subprocess.run([sys.executable, "-m", "plait", *words], stdout=subprocess.PIPE)
        if done.returncode:
            sys.exit(done.returncode)
        return done.stdout

    def json(self, *arguments):
        return json.loads(self.plait(*arguments, "--json"))

    def make(self, name, *arguments):
        if not (path := self.work / name).exists():
            self.plait(*arguments, "--output", path)
        return path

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

    def evaluate(self, name, manifest, model, *options):
        given = ["evaluate", manifest, "--model", model, *options, *self.threads]
        return self.scored(manifest, self.make(f"{name}.hypotheses.tsv", *given))

    def scored(self, reference, hypothesis):
        return Run(reference, hypothesis, self.json("score", reference, hypothesis))

    def perplexity(self, model, text, baseline):
        """Those of both, over the tokens that both know, and the interval of their ratio."""
        found = self.json("lm", "perplexity", model, text, "--against", baseline)
        [other] = found["against"].values()
        return found["perplexity"], other["perplexity"], other["ratio_interval"]

    def claim_fewer_errors(self, claim, run, baseline):
        found = self.json("score", run.reference, run.hypothesis, "--against", baseline.hypothesis)
        self.claim_lower_rate(claim, found["difference"]["mer"])

    def claim_lower_rate(self, claim, gap):
        self._claim(claim, gap["value"], gap["interval"], " points")

    def claim_lower_perplexity(self, claim, model, text, baseline):
        own, other, interval = self.perplexity(model, text, baseline)
        self._claim(claim, own / other - 1, [edge - 1 for edge in interval], "%")

    def _claim(self, claim, change, interval, unit):
        low, high = interval
        verdict = "Held" if high < 0 else "Failed" if low > 0 else "Inconclusive"
        span = f"{100 * low:+z.1f} to {100 * high:+z.1f}"
        self._claims.append([claim, f"{100 * change:+z.1f}{unit}", span, verdict])

    def show_claims(self):
        table(["Claim", "Change", "95% interval", "Verdict"], self._claims)


def table(headings, rows):
    for cells in (headings, ["---"] * len(headings), *rows):
        texts = (f"{cell:.1f}" if isinstance(cell, float) else str(cell) for cell in cells)
        print(f"| {' | '.join(texts)} |")
    print(flush=True)
