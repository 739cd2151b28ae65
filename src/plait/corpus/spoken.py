"""Text normalisation for utterances: numbers are written out as they are spoken."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import regex

from plait.corpus.tokens import usual_languages
from plait.errors import UsageError
from plait.text.spoken import main_language, spell_out
from plait.types.utterance import Utterance

_DIGIT = regex.compile(r"\d")


@dataclass
class Normaliser:
    """Spells numbers out, and counts those that it spelled and those that it left."""

    languages: tuple[str, ...]  # for utterances that name none of their own
    spelled: int = 0
    left: Counter[str] = field(default_factory=Counter)

    def __call__(self, utterance: Utterance, context: str = "") -> Utterance:
        """A number with no word beside it is read in the language of `context`."""
        if not _DIGIT.search(utterance.text):
            return utterance
        if not (languages := self.languages or utterance.languages):
            raise UsageError("to write numbers out, name the languages, as in --languages es,en")
        default = main_language(context, languages)
        spoken = spell_out(utterance.text, languages, utterance.tags, default)
        self.spelled += spoken.spelled
        self.left.update(spoken.left)
        tags, pos = (
            tuple(labels[source] for source in spoken.sources) if labels else ()
            for labels in (utterance.tags, utterance.pos)
        )
        return replace(utterance, text=spoken.text, tags=tags, pos=pos)


def spoken_pairs(
    references: Sequence[Utterance], hypotheses: Mapping[str, Utterance], languages: tuple[str, ...]
) -> tuple[list[Utterance], dict[str, Utterance]]:
    """Normalise both sides of a comparison, so that `15` matches `fifteen`."""
    is_named = all(reference.languages for reference in references)
    normalise = Normaliser(languages or (() if is_named else usual_languages(references)))
    spoken_references, spoken_hypotheses = [], {}
    for reference in references:
        hypothesis = hypotheses.get(reference.id)
        context = f"{reference.text} {hypothesis.text if hypothesis else ''}"
        spoken_references.append(normalise(reference, context))
        if hypothesis:
            spoken_hypotheses[reference.id] = normalise(
                replace(hypothesis, languages=reference.languages), context
            )
    return spoken_references, spoken_hypotheses
