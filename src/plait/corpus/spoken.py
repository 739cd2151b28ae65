"""Utterances with their numbers written out."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import regex

from plait.corpus.manifest import Utterance
from plait.corpus.tokens import usual_languages
from plait.errors import UsageError
from plait.text.spoken import main_language, spell_out

_DIGIT = regex.compile(r"\d")


@dataclass
class Normaliser:
    """Keeps count of what it has spelled, and of what it has left."""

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
    """Both sides of a comparison, so that `15` matches `fifteen`."""
    is_named = all(reference.languages for reference in references)
    normalise = Normaliser(languages or (() if is_named else usual_languages(references)))
    said, heard = [], {}
    for reference in references:
        hypothesis = hypotheses.get(reference.id)
        both = f"{reference.text} {hypothesis.text if hypothesis else ''}"
        said.append(normalise(reference, both))
        if hypothesis:
            heard[reference.id] = normalise(
                replace(hypothesis, languages=reference.languages), both
            )
    return said, heard
