"""The hypotheses of an evaluation, saved as they come so that another run can go on with them."""

from collections.abc import Sequence
from pathlib import Path

from pydantic import TypeAdapter

from plait.batch.identity import Identities
from plait.options import Options
from plait.pipeline.checkpoint import Checkpoint
from plait.pipeline.utterances import as_hypothesis
from plait.types.transcript import Transcript
from plait.types.utterance import Utterance

# A text and its tags, by the identity of the audio and the settings.
_SCHEMA = TypeAdapter(dict[str, tuple[str, tuple[str, ...]]])


class Hypotheses:
    def __init__(
        self, manifest: Path, references: Sequence[Utterance], options: Options, *, resume: bool
    ) -> None:
        identity = Identities(options)
        self._identities = {reference.id: identity(reference) for reference in references}
        self._checkpoint = Checkpoint(identity(Utterance("", "", manifest)), _SCHEMA)
        self._done = (self._checkpoint.load() if resume else None) or {}

    def __contains__(self, reference: Utterance) -> bool:
        return self._identities[reference.id] in self._done

    def add(self, reference: Utterance, transcript: Transcript) -> None:
        hypothesis = as_hypothesis(reference.id, transcript)
        self._done[self._identities[reference.id]] = hypothesis.text, hypothesis.tags
        if self._checkpoint.is_due:
            self.save()

    def by_id(self) -> dict[str, Utterance]:
        """In the manifest's order."""
        done = ((name, self._done.get(identity)) for name, identity in self._identities.items())
        return {name: Utterance(name, entry[0], tags=entry[1]) for name, entry in done if entry}

    def save(self) -> None:
        """What an earlier run finished is kept too."""
        self._checkpoint.save((self._checkpoint.load() or {}) | self._done)

    def discard(self) -> None:
        self._checkpoint.discard()
