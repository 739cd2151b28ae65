"""The SEAME poster: merged phones, translated text, and language identification."""

from hybrids import Hybrid, Texts, language_ladder
from lab import Lab, table

import plait

lab = Lab(__doc__)
settings = lab.settings["seame"]

system = Hybrid(lab)
separate, ipa, distance = (Hybrid(lab, phones).run() for phones in ("separate", "ipa", "distance"))
off, on, oracle = language_ladder(lab, "languages", system.model, system.dev, system.test)
ladder = {
    "Separate phones": (separate, 37.3),
    "Merged by IPA": (ipa, 37.1),
    "Merged by distance": (distance, 37.2),
    "Separate, clips whole, without language identification": (off, 36.9),
    "With it": (on, 36.5),
    "With the oracle's": (oracle, 34.4),
}
table(
    ["System", "MER", "CER", "The poster's MER"],
    ([name, run.errors, run.cer, theirs] for name, (run, theirs) in ladder.items()),
)

texts = Texts(lab)
baseline = texts.model("trigram")
source = lab.text(
    "to-translate", [texts.train, *(lab.data / path for path in settings["monolingual"])]
)
translated = lab.make(
    "translated.tsv",
    plait.lm.generate,
    source,
    like=texts.train,
    languages=texts.languages,
    dictionary=lab.data / settings["dictionary"],
    strategy="capped",
)
extra = texts.model("translated", translated, vocabulary=baseline)
both = texts.mix("with-translated", baseline, extra)
after, before, _ = lab.perplexity(both, texts.test, baseline)
table(
    ["Language model", "Perplexity", "The poster's MER"],
    [["Trigram", before, 37.1], ["With translated text", after, 36.9]],
)

lab.claim_fewer_errors("Merging phones by IPA helps", ipa, separate)
lab.claim_fewer_errors("Merging phones by distance helps", distance, separate)
lab.claim_lower_perplexity("Translated text helps", both, texts.test, baseline)
lab.claim_fewer_errors("Language identification helps", on, off)
lab.claim_fewer_errors("The oracle's helps more", oracle, on)
lab.show_claims()
