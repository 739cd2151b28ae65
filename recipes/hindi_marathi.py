"""The Hindi-Marathi paper: training on speech spliced in four ways, and detecting switches."""

from dataclasses import replace

from lab import Lab, call, table

import plait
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
settings = lab.settings["hindi-marathi"]


def transcribed(code, part):
    """Speech without transcripts is model-labelled."""
    path = lab.sample(
        f"{code}-{part}-audio", lab.data / settings[code][part], settings[code]["share"]
    )
    rows = read_manifest(path)
    if any(row.text for row in rows):
        return rows
    labels = lab.transcribe(f"{code}-{part}-labels.tsv", path, settings["labeller"], languages=code)
    texts = {row.id: row.text for row in read_manifest(labels)}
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


def train(name, manifest, *pools, section=settings, **options):
    return lab.train(
        name, manifest, section, pools, dev=unspliced["dev"], languages=CODES, **options
    )


plain = train("unspliced", unspliced["train"])
# Finding the words to cut between takes several passes over the speech, so a fast model may do it.
aligner = plain
if section := settings.get("aligner"):
    aligner = train("aligner", unspliced["train"], section=section)


def spliced(strategy, part):
    if not (manifest := lab.work / f"{strategy}-{part}" / "manifest.tsv").exists():
        call(
            plait.corpus.splice,
            *sources[part],
            output=manifest.parent,
            strategy=strategy,
            count=settings["count"][part],
            languages=CODES,
            model=aligner,
            min_confidence=0,
            threads=lab.threads,
            overwrite=True,
        )
    return manifest


# All are scored on the same speech, so that their differences can be tested.
every = [
    replace(row, id=f"{strategy}-{row.id}")
    for strategy in PAPER
    for row in read_manifest(spliced(strategy, "test"))
]
test = lab.manifest("spliced-test", every)
# The systems start from the pretrained model, or to save time, all go on from the unspliced one.
baseline, start = plain, {}
if section := settings.get("continued"):
    start = {"section": section, "base": plain}
    baseline = train("unspliced-continued", unspliced["train"], **start)
models = {"unspliced": baseline} | {
    strategy: train(strategy, spliced(strategy, "train"), unspliced["train"], **start)
    for strategy in PAPER
}
runs = {name: lab.evaluate(name, test, model) for name, model in models.items()}
table(
    ["Trained on", "WER", *CODES, "CER", "The paper's WER", "Its CER"],
    (
        [name, run.errors, *map(run.errors_in, CODES), run.cer, *PAPER.get(name, ("", ""))]
        for name, run in runs.items()
    ),
)

dev, held_out = (
    lab.data / settings["spans"][p] if "spans" in settings else None for p in ("dev", "test")
)
fitting_set = dev or spliced("random", "dev")
options = {"model": models["random"], "threads": lab.threads}
detectors = [
    lab.make(f"{kind}.json", plait.switches.train, fitting_set, kind=kind, **options)
    for kind in DETECTORS
]
# The spliced set comes last, as it alone has enough utterances for the claims' intervals.
for name, manifest in [("Whole sentences", held_out)] * bool(held_out) + [("Spliced", test)]:
    report = call(plait.switches.evaluate, manifest, detectors=detectors, **options)
    results = dict(zip(DETECTORS, report.to_dict().values(), strict=True))
    table(
        [name, "Commoner language", *DETECTORS],
        [
            ["Frame error", f"{results['fixed']['commonest_error']:.1%}"]
            + [f"{result['frame_error']:.1%}" for result in results.values()],
            ["Switch F1", "", *(f"{result['f1'] or 0:.1%}" for result in results.values())],
        ],
    )

lab.claim_fewer_errors("Spliced speech helps", runs["random"], runs["unspliced"])
for strategy in ("random", "midpoint", "balanced"):
    claim = f"{strategy.capitalize()} cuts beat syntactic ones"
    lab.claim_fewer_errors(claim, runs[strategy], runs["syntactic"])
for kind in DETECTORS[1:]:
    lab.claim_lower_rate(f"{kind} beats a fixed threshold", results[kind]["difference"])
lab.show_claims()
