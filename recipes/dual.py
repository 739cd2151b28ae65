"""Garg et al.: dual language models, by perplexity and in recognition."""

from hybrids import Hybrid, Texts
from lab import Lab, table

# The poster's test figures. Its error rates are those of its best acoustic model.
PERPLEXITIES = {
    ("good-turing", 1): (384.5, 371.1),
    ("kneser-ney", 1): (376.1, 369.9),
    ("kneser-ney", 2): (400.6, 389.8),
    ("kneser-ney", 3): (408.6, 394.2),
}
ERRORS = {
    (1, False): (37.42, 37.35, 37.17),
    (1, True): (36.64, 36.52, 36.37),
    (2, False): (41.34, 41.32, 41.13),
    (2, True): (40.98, 40.90, 40.72),
}
PARTS = {1: "all", 2: "half", 3: "a third"}

lab = Lab(__doc__)
texts, rows = Texts(lab), []
for (smoothing, part), theirs in PERPLEXITIES.items():
    text = lab.text(f"text-{part}", [texts.train], 1 / part)
    options = {"order": 2, "smoothing": smoothing}
    mixed, dual = (
        texts.model(f"{kind}-{smoothing}-{part}", text, kind=kind, **options)
        for kind in ("ngram", "dual")
    )
    name = f"{smoothing.title()}, {PARTS[part]} of the text"
    after, before, _ = lab.perplexity(dual, texts.test, mixed)
    rows.append([name, before, after, *theirs])
    lab.claim_lower_perplexity(f"The dual bigram is better: {name}", dual, texts.test, mixed)
table(["Perplexity", "Mixed", "Dual", "The poster's mixed", "Its dual"], rows)

rows = []
for part in (1, 2):
    system = Hybrid(lab, share=1 / part)
    dual, lstm = system.other_lm("dual"), system.other_lm("neural")
    plain = [system.run(), system.run(dual), system.run(system.mixed_lm("both", system.lm, dual))]
    choices = {"mixed": [system.lm], "dual": [dual], "both": [system.lm, dual]}
    rescored = [
        system.run(system.mixed_lm(f"{name}-rescored", *models, lstm))
        for name, models in choices.items()
    ]
    name = f"{PARTS[part]} of the data"
    for is_rescored, runs in enumerate((plain, rescored)):
        theirs = ", ".join(map(str, ERRORS[part, is_rescored]))
        label = name.capitalize() + ", rescored" * is_rescored
        rows.append([label, *(run.errors for run in runs), theirs])
    lab.claim_fewer_errors(f"The dual model beats the mixed one, on {name}", plain[1], plain[0])
    lab.claim_fewer_errors(f"The combined system does, on {name}", plain[2], plain[0])
    lab.claim_fewer_errors(f"Neural rescoring helps it, on {name}", rescored[2], plain[2])
table(["MER", "Mixed", "Dual", "Combined", "The poster's"], rows)
lab.show_claims()
