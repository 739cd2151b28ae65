"""Every language-model method on the three mixed texts, through the command line.

    python benchmarks/lm.py DATA WORK zh-en hi-en es-en

Models are kept in WORK, so a second run only scores them. The Hindi and Spanish dictionaries are
FreeDict's: Debian's dict-freedict-eng-hin and dict-freedict-eng-spa.
"""

import gzip
import io
import json
import re
import sys
from contextlib import redirect_stdout
from pathlib import Path

from plait.cli import main
from plait.corpus.manifest import stream_texts, write_manifest
from plait.types.utterance import Utterance

MONOLINGUAL = {
    "zh": ["zh-studio/train.tsv"],
    "hi": ["hi-news/train.tsv"],
    "es": [],
    "en": ["en-books/train.tsv"],
}
FREEDICT = {"hi": "hin", "es": "spa"}
STRATEGIES = ["plain", "repeated", "trigger-words", "trigger-pos", "capped"]
COMBINED = "repeated,trigger-words,capped"


def lm(*arguments):
    with redirect_stdout(io.StringIO()) as output:
        try:
            main(["lm", *map(str, arguments)])
        except SystemExit as stop:
            if stop.code:
                raise
    return output.getvalue()


class Pair:
    def __init__(self, data, work, name):
        self.data, self.work, self.codes = data, work / name, name.split("-")
        self.languages = ["--languages", ",".join(self.codes)]
        folder = data / "text" / name
        self.train, self.dev, self.test = (folder / f"{n}.txt" for n in ("train", "dev", "test"))
        if not self.dev.exists():  # the last tenth of the training text, then
            rows, self.test = list(stream_texts(folder / "train.tsv")), folder / "test.tsv"
            self.train = self.table("train", rows[: -len(rows) // 10])
            self.dev = self.table("dev", rows[-len(rows) // 10 :])
        self.baseline = self.make("trigram.lm", "train", self.train, *self.languages)

    def table(self, name, rows):
        numbered = [Utterance(str(n), row.text, tags=row.tags) for n, row in enumerate(rows)]
        write_manifest(self.work / f"{name}.tsv", numbered)
        return self.work / f"{name}.tsv"

    def make(self, name, *arguments):
        if not (path := self.work / name).exists():
            lm(*arguments, "--output", path)
        return path

    def model(self, name, *options, text=None):
        given = ["--vocabulary", self.baseline, *options]
        return self.make(f"{name}.lm", "train", text or self.train, *given)

    def mix(self, name, *models):
        return self.make(f"with-{name}.lm", "mix", *models, "--dev", self.dev)

    def plus(self, name, text):
        """The baseline, interpolated with a trigram model of other text."""
        return self.mix(name, self.baseline, self.model(name, text=text))

    def dictionary(self):
        if self.codes[0] not in FREEDICT:
            return self.data / "dictionaries/cedict.txt.gz"
        source = f"/usr/share/dictd/freedict-eng-{FREEDICT[self.codes[0]]}.dict.dz"
        lines, word = [], None
        for line in gzip.decompress(Path(source).read_bytes()).decode().splitlines():
            if head := re.match(r"(\S.*?) /.*/", line):
                word = head[1]
            elif word and line[:1].strip():
                lines.append(f"{word}\t{re.sub(r'^[0-9]+[.] ', '', line).replace('~', ' ')}\n")
        (self.work / "dictionary.tsv").write_text("".join(lines), encoding="utf-8")
        return self.work / "dictionary.tsv"

    def methods(self):
        dev, turing = ["--dev", self.dev], ["--smoothing", "good-turing"]
        found = {
            "Kneser-Ney bigram": self.model("bigram", "--order", 2),
            "Kneser-Ney trigram": self.baseline,
            "Kneser-Ney 4-gram": self.model("4-gram", "--order", 4),
            "Good-Turing trigram": self.model("turing", *turing),
            "Trigram pruned at 1e-6": self.model("pruned", "--prune", 1e-6),
            "Dual bigram": self.model("dual-2", "--kind", "dual", "--order", 2),
            "Dual trigram": (dual := self.model("dual", "--kind", "dual")),
            "Dual Good-Turing trigram": self.model("dual-turing", "--kind", "dual", *turing),
            "Class trigram": (classes := self.model("class", "--kind", "class")),
            "LSTM": (lstm := self.model("lstm", "--kind", "neural", *dev)),
        }
        count = ["--count", 4 * len(list(stream_texts(self.train)))]
        sampled = self.make("sampled.tsv", "generate", lstm, *count)
        rnn = self.model("dual-rnn", "--kind", "dual-rnn", "--pretrain", sampled, *dev)
        mixed = self.make("mixed.tsv", "generate", lstm, "--count", 2000, "--mixed")
        names = [name for code in self.codes for name in MONOLINGUAL[code]]
        rows = [row for name in names for row in stream_texts(self.data / name)]
        outside = self.table("monolingual", rows)
        halves = ["--kind", "dual", "--monolingual", outside, *dev]
        found |= {
            "Dual RNN": rnn,
            "Trigram + dual": self.mix("dual", self.baseline, dual),
            "Trigram + class": self.mix("class", self.baseline, classes),
            "Trigram + monolingual text": self.plus("monolingual", outside),
            "Dual, with monolingual text": self.model("dual-monolingual", *halves),
            "Trigram + sampled text": self.plus("sampled", sampled),
            "Trigram + mixed samples only": self.plus("mixed", mixed),
        }
        source = self.table("source", [*stream_texts(self.train), *rows])
        given = [source, "--like", self.train, "--dictionary", self.dictionary(), *self.languages]
        for name in [*STRATEGIES, COMBINED]:
            if name != "trigger-pos" or "zh" in self.codes:
                text = self.make(f"{name}.tsv", "generate", *given, "--strategy", name)
                found[f"Trigram + translated: {name}"] = self.plus(name, text)
        counted = [self.baseline, dual, classes]
        found["Trigram + dual + class"] = self.mix("counted", *counted)
        found["Those + LSTM + dual RNN"] = self.mix("all", *counted, lstm, rnn)
        return found

    def score(self, model):
        return json.loads(lm("perplexity", model, self.test, "--json"))

    def third(self):
        """Bigrams on the first third of the utterances, with that third's vocabulary."""
        rows = list(stream_texts(self.train))
        given = ["train", self.table("third", rows[: len(rows) // 3]), *self.languages]
        models = (
            self.make(f"third-{kind}.lm", *given, "--order", 2, "--kind", kind)
            for kind in ("ngram", "dual")
        )
        return [round(self.score(model)["perplexity"], 1) for model in models]


if __name__ == "__main__":
    pairs = [Pair(Path(sys.argv[1]), Path(sys.argv[2]), name) for name in sys.argv[3:]]
    columns = [
        {name: pair.score(model) for name, model in pair.methods().items()} for pair in pairs
    ]
    for name in columns[0]:
        cells = (
            f"{own[name]['perplexity']:.1f} | {own[name]['switches']['perplexity']:.0f}"
            if name in own
            else "- | -"
            for own in columns
        )
        print(f"| {name} | {' | '.join(cells)} |")
    for pair, own in zip(pairs, columns, strict=True):
        found = own["Kneser-Ney trigram"]
        print(pair.codes, found["tokens"], "tokens,", f"{found['oov_rate']:.1%} unknown,", end=" ")
        print(found["switches"]["scored"], "switches; mixed and dual on a third:", *pair.third())
