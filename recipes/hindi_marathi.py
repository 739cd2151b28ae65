"""The Hindi-Marathi paper: training on speech spliced in four ways, and detecting switches."""

from dataclasses import replace

from lab import Lab, table

from plait.corpus.manifest import read_manifest

PAPER = {  # WER and CER
    "random": (50.6, 24.7),
    "midpoint": (51.0, 22.8),
    "balanced": (51.1, 22.6),
    "syntactic": (56.0, 27.6),
}
DETECTORS = ("fixed", "adaptive", "viterbi", "q-learning", "sarsa", "dqn")
CODES = ("hi", "mr")

lab = Lab(__doc__)
own = lab.settings["hindi-marathi"]


def transcribed(code, part):
    """Speech without transcripts is model-labelled."""
    path = lab.sample(f"{code}-{part}-audio", lab.data / own[code][part], own[code]["share"])
    rows = read_manifest(path)
    if any(row.text for row in rows):
        return rows
    given = ["evaluate", path, "--languages", code, "--model", own["labeller"], *lab.threads]
    texts = {r.id: r.text for r in read_manifest(lab.make(f"{code}-{part}-labels.tsv", *given))}
    return [replace(row, text=texts[row.id]) for row in rows if texts[row.id]]


# Held out before splicing, or a sentence would be on both sides.
sources = {"train": [], "dev": [], "test": []}
for code in CODES:
    rows = transcribed(code, "train")
    cut = len(rows) // 10
    for part, kept in zip(
        sources, (rows[cut:], rows[:cut], transcribed(code, "test")), strict=True
    ):
        sources[part].append(lab.manifest(f"{code}-{part}", kept))
unspliced = {
    part: lab.manifest(f"unspliced-{part}", [r for p in paths for r in read_manifest(p)])
    for part, paths in sources.items()
}


def train(name, manifest, *pools):
    given = [manifest, "--dev", unspliced["dev"], "--languages", ",".join(CODES), *pools]
    return lab.make(name, "train", *given, *own["options"], *lab.threads)


# The model of the unspliced speech is the baseline, and finds the words to cut between.
plain = train("unspliced", unspliced["train"])


def spliced(strategy, part):
    given = [*sources[part], "--strategy", strategy, "--count", own["count"][part]]
    options = ["--languages", ",".join(CODES), "--model", plain, "--min-confidence", 0]
    if not (manifest := lab.work / f"{strategy}-{part}" / "manifest.tsv").exists():
        given += [*options, *lab.threads, "--output", manifest.parent, "--overwrite"]
        lab.plait("corpus", "splice", *given)
    return manifest


# All are scored on the same speech, so that their differences can be tested.
every = [
    replace(row, id=f"{strategy}-{row.id}")
    for strategy in PAPER
    for row in read_manifest(spliced(strategy, "test"))
]
test = lab.manifest("spliced-test", every)
models = {"unspliced": plain} | {
    strategy: train(strategy, spliced(strategy, "train"), "--pool", unspliced["train"])
    for strategy in PAPER
}
runs = {name: lab.evaluate(name, test, model) for name, model in models.items()}
table(
    ["Trained on", "WER", "CER", "The paper's WER", "Its CER"],
    ([name, run.errors, run.cer, *PAPER.get(name, ("", ""))] for name, run in runs.items()),
)

dev, held_out = (lab.data / own["spans"][p] if "spans" in own else None for p in ("dev", "test"))
model, options = ["--model", models["random"], *lab.threads], []
for kind in DETECTORS:
    given = ["switches", "train", dev or spliced("random", "dev"), *model, "--kind", kind]
    options += ["--detector", lab.make(f"{kind}.json", *given)]
# The spliced set comes last, as it alone has enough utterances for the claims' intervals.
for name, manifest in [("Whole sentences", held_out)] * bool(held_out) + [("Spliced", test)]:
    results = lab.json("switches", "evaluate", manifest, *model, *options).values()
    found = dict(zip(DETECTORS, results, strict=True))
    table(
        [name, "Commoner language", *DETECTORS],
        [
            ["Frame error", f"{found['fixed']['commonest_error']:.1%}"]
            + [f"{result['frame_error']:.1%}" for result in found.values()],
            ["Switch F1", "", *(f"{result['f1'] or 0:.1%}" for result in found.values())],
        ],
    )

lab.claim_fewer_errors("Spliced speech helps", runs["random"], runs["unspliced"])
for strategy in ("random", "midpoint", "balanced"):
    claim = f"{strategy.capitalize()} cuts beat syntactic ones"
    lab.claim_fewer_errors(claim, runs[strategy], runs["syntactic"])
for kind in DETECTORS[1:]:
    lab.claim_lower_rate(f"{kind} beats a fixed threshold", found[kind]["difference"])
lab.show_claims()
