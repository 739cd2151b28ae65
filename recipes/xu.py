"""Xu et al.: separate phone sets, normalised text, and a class language model."""

from hybrids import Hybrid, Texts
from lab import Lab, table

import plait

lab = Lab(__doc__)

system = Hybrid(lab)
separate, merged = system.run(), Hybrid(lab, "ipa").run()
classes = system.run(system.other_lm("class"))
runs = {"Separate phones": separate, "Merged by IPA": merged, "Separate, class model": classes}
print("The paper describes its system, and gives no error rate or perplexity.\n")
table(["System", "MER", "CER"], ([name, run.errors, run.cer] for name, run in runs.items()))

texts = Texts(lab)
words = texts.model("4-gram", order=4)
rare = texts.model("class", vocabulary=words, order=4, kind="class")
both = texts.mix("with-class", words, rare)

# A recogniser must predict numbers as they are spoken, so the test text is always written out.
digits = Texts(lab, "numbers")
spoken_train, spoken_test = (
    lab.make(f"spoken-{name}{path.suffix}", plait.lm.normalize, path, languages=digits.languages)
    for name, path in (("train", digits.train), ("test", digits.test))
)
spoken = digits.model("spoken", spoken_train, order=4)
written = digits.model("written", order=4)

pairs = {
    "Classes of rare words": (rare, texts.test, words),
    "Those, mixed with the word model": (both, texts.test, words),
    "Numbers written out": (spoken, spoken_test, written),
}
table(
    ["4-gram perplexity", "With", "Without"],
    ([name, *lab.perplexity(*pair)[:2]] for name, pair in pairs.items()),
)
unknown = (plait.lm.perplexity(model, spoken_test).oov for model in (written, spoken))
print("Writing numbers out takes the unknown test tokens from {} to {}.\n".format(*unknown))

lab.claim_fewer_errors("Separate phones beat merged ones", separate, merged)
lab.claim_fewer_errors("The class model makes fewer errors", classes, separate)
for name, pair in pairs.items():
    lab.claim_lower_perplexity(f"{name}: lower perplexity", *pair)
lab.show_claims()
