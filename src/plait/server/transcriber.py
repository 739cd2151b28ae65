"""A transcriber whose models work in one client's turns."""

import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, cast

from plait.audio import Samples
from plait.audio.decode import Audio
from plait.errors import ModelError
from plait.pipeline.stages import STAGES, Stage
from plait.pipeline.transcriber import Transcriber
from plait.server.turns import Client, RecognizerInTurn, Turns
from plait.types.transcript import Transcript

_loading = threading.Lock()


class TranscriberInTurn(Transcriber):
    def __init__(self, transcriber: Transcriber, turns: Turns, client: Client) -> None:
        vars(self).update(vars(transcriber))
        self.recognizer = RecognizerInTurn(transcriber.recognizer, turns, client)
        self._turns = turns
        self._client = client

    @property
    def stages(self) -> list[Stage]:
        """The translator takes its own turns, and the other stages are quick."""
        stages = {name: stage for name, make in STAGES.items() if (stage := make(self))}
        if "speakers" in stages:
            stages["speakers"] = self._speakers_in_turn(stages["speakers"])
        return list(stages.values())

    def _speakers_in_turn(self, stage: Stage) -> Stage:
        from plait.diarization.diarizer import load_diarizer

        def in_turn(transcript: Transcript, audio: Audio | None) -> Transcript:
            try:
                with _loading:  # outside a turn, so that nobody waits for a download
                    load_diarizer(self.options.threads)
            except ModelError:
                return stage(transcript, audio)  # which keeps the transcript, and adds a notice
            with self._turns.long_turn(self._client) as give_way:
                return stage(transcript, audio and cast(Audio, _Interrupted(audio, give_way)))

        return in_turn


@dataclass(frozen=True)
class _Interrupted:
    """Audio whose reader is interrupted before each block."""

    audio: Audio
    interrupt: Callable[[], None]

    def __getattr__(self, name: str) -> Any:
        return getattr(self.audio, name)

    def blocks(self) -> Iterator[Samples]:
        for block in self.audio.blocks():
            self.interrupt()
            yield block
