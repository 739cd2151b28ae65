"""The English-isiZulu paper: what other speech and generated text add to a small mixed corpus."""

from itertools import accumulate
from pathlib import Path

from hybrids import Texts
from lab import Lab, table

import plait
from plait.corpus.audio_loader import duration
from plait.corpus.manifest import read_manifest

lab = Lab(__doc__)
settings = lab.settings["isizulu"]
texts = Texts(lab, "isizulu")


def seconds_of(manifest):
    return sum(map(duration, read_manifest(manifest)))


def first_seconds(name, manifest, seconds):
    rows = read_manifest(manifest)
    ends = zip(rows, accumulate(map(duration, rows)), strict=True)
    return lab.manifest(name, [row for row, end in ends if end <= seconds])


def as_long_as(name, manifests, seconds):
    """An equal share of that time from each."""
    for number, manifest in enumerate(manifests):
        yield first_seconds(f"{name}-{number}", manifest, seconds / len(manifests))


def speech(path):
    """A corpus, or as many minutes of it as the settings allow, drawn at random."""
    if "minutes" not in settings:
        return lab.data / path
    name = Path(path).with_suffix("").as_posix().replace("/", "-")
    shuffled = lab.sample(f"{name}-shuffled", lab.data / path, 1)
    return first_seconds(name, shuffled, 60 * settings["minutes"])


in_domain = speech(settings["train"])
monolingual, mixed = ([*map(speech, settings[key])] for key in ("monolingual", "mixed"))


def system(name, pools=(), train=in_domain):
    model = lab.train(name, train, settings, pools, dev=texts.dev, languages=texts.languages)
    return lab.evaluate(name, texts.test, model)


runs = {
    "In-domain speech": (baseline := system("in-domain"), 58.27),
    "With monolingual speech": (outside := system("monolingual", monolingual), 52.28),
    "With other mixed pairs too": (everything := system("all", [*monolingual, *mixed]), 50.09),
}
# As much again from inside the domain, or from outside it.
if related := settings.get("related"):
    inside, others = lab.data / related["mixed"], [lab.data / p for p in related["monolingual"]]
    more, start, seconds = system("more-inside", [inside]), in_domain, seconds_of(inside)
else:
    start = lab.sample("in-domain-half", in_domain, 0.5)
    more, others, seconds = baseline, monolingual, seconds_of(in_domain) - seconds_of(start)
equal = system("more-outside", list(as_long_as("outside", others, seconds)), start)
runs |= {"More in-domain speech": (more, 56.04), "As much from outside instead": (equal, 57.6)}

codes = settings["languages"].split(",")
table(
    ["Training", "WER", *codes, "Right after a switch", "Language right", "The paper's WER"],
    (
        [
            name,
            run.errors,
            *map(run.errors_in, codes),
            *(f"{run.score['after_switch'][k]:.1%}" for k in ("word_correct", "language_correct")),
            str(theirs),
        ]
        for name, (run, theirs) in runs.items()
    ),
)

trigram = texts.model("trigram")
other_text = lab.text("monolingual-text", [lab.data / path for path in settings["text"]])
with_other = texts.mix("with-other", trigram, texts.model("other", other_text, vocabulary=trigram))
lstm = texts.model("lstm", vocabulary=trigram, kind="neural", dev=texts.dev)
models = {"In-domain text": (trigram, 697.5), "With monolingual text": (with_other, 601.7)}
for name, only_mixed, theirs in (("generated", False, 596.5), ("mixed generated", True, 596.7)):
    stem = name.replace(" ", "-")
    sampled = lab.make(
        f"{stem}.tsv", plait.lm.generate, lstm, count=settings["samples"], mixed=only_mixed
    )
    both = texts.mix(f"with-{stem}", with_other, texts.model(stem, sampled, vocabulary=trigram))
    models[f"And {name} text"] = both, theirs
table(
    ["Trigram", "Perplexity", "The paper's"],
    ([name, lab.perplexity(m, texts.test, trigram)[0], t] for name, (m, t) in models.items()),
)

lab.claim_fewer_errors("Monolingual speech from outside the domain helps", outside, baseline)
lab.claim_fewer_errors("Other mixed pairs help further", everything, outside)
lab.claim_fewer_errors("In-domain speech beats as much from outside", more, equal)
lab.claim_lower_perplexity("Monolingual text helps", with_other, texts.test, trigram)
for name, (model, _) in list(models.items())[2:]:
    claim = f"{name.removeprefix('And ').capitalize()} helps further"
    lab.claim_lower_perplexity(claim, model, texts.test, with_other)
lab.show_claims()
