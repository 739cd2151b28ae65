"""Xu et al.: separate phone sets, normalised text, and a class language model."""

from hybrids import Hybrid, Texts
from lab import Lab, table

lab = Lab(__doc__)

system = Hybrid(lab)
separate, merged = system.run(), Hybrid(lab, "ipa").run()
classes = system.run(system.other_lm("class"))
runs = {"Separate phones": separate, "Merged by IPA": merged, "Separate, class model": classes}
print("The paper describes its system, and gives no error rate or perplexity.\n")
table(["System", "MER", "CER"], ([name, run.errors, run.cer] for name, run in runs.items()))

texts = Texts(lab)
words = texts.model("4-gram", *texts.languages, "--order", 4)
rare = texts.model("class", "--vocabulary", words, "--order", 4, "--kind", "class")
both = texts.mix("with-class", words, rare)

# A recogniser must predict numbers as they are spoken, so the test text is always written out.
digits = Texts(lab, "numbers")
spoken_train, spoken_test = (
    lab.make(f"spoken-{name}{path.suffix}", "lm", "normalize", path, *digits.languages)
    for name, path in (("train", digits.train), ("test", digits.test))
)
spoken = digits.model("spoken", *digits.languages, "--order", 4, text=spoken_train)
written = digits.model("written", *digits.languages, "--order", 4)

pairs = {
    "Classes of rare words": (rare, texts.test, words),
    "Those, mixed with the word model": (both, texts.test, words),
    "Numbers written out": (spoken, spoken_test, written),
}
table(
    ["4-gram perplexity", "With", "Without"],
    ([name, *lab.perplexity(*own)[:2]] for name, own in pairs.items()),
)
unknown = (lab.json("lm", "perplexity", own, spoken_test)["oov"] for own in (written, spoken))
print("Writing numbers out takes the unknown test tokens from {} to {}.\n".format(*unknown))

lab.claim_fewer_errors("Separate phones beat merged ones", separate, merged)
lab.claim_fewer_errors("The class model makes fewer errors", classes, separate)
for name, own in pairs.items():
    lab.claim_lower_perplexity(f"{name}: lower perplexity", *own)
lab.show_claims()
