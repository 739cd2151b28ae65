"""A session's configuration, in the API's current shape and in its beta one."""

import re
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import (
    AliasChoices,
    AliasPath,
    BaseModel,
    Field,
    ValidationInfo,
    field_validator,
    model_validator,
)

from plait.audio import PcmEncoding
from plait.audio.pcm import RATES, PcmDecoder
from plait.server.forms import Name, SpeechFields

_Settings = TypeVar("_Settings", bound=BaseModel)

_BETA_FORMATS = {"audio/pcm": "pcm16", "audio/pcmu": "g711_ulaw", "audio/pcma": "g711_alaw"}
_G711 = {"audio/pcmu": PcmEncoding.MULAW, "audio/pcma": PcmEncoding.ALAW}
_G711_RATE = 8000
# plait has no model of when a turn is complete, so semantic VAD waits for a pause of this many ms.
_SILENCE_BY_EAGERNESS = {"low": 2000, "medium": 1000, "auto": 1000, "high": 500}
# OpenAI's models that write while they listen, and leave it to the client to end each turn.
_STREAMING_MODEL = re.compile("gpt-live-transcribe|gpt-realtime-whisper")


class AudioFormat(BaseModel):
    type: Literal["audio/pcm", "audio/pcmu", "audio/pcma"] = "audio/pcm"
    rate: Annotated[int, Field(ge=RATES[0], le=RATES[-1])] = 24_000

    @model_validator(mode="before")
    @classmethod
    def _from_beta_name(cls, value: object) -> object:
        if not isinstance(value, str):
            return value
        if not (kind := next((k for k, name in _BETA_FORMATS.items() if name == value), None)):
            raise ValueError(f"should be an object, or one of {', '.join(_BETA_FORMATS.values())}")
        return {"type": kind}

    @property
    def sample_rate(self) -> int:
        return _G711_RATE if self.type in _G711 else self.rate

    def decoder(self) -> PcmDecoder:
        return PcmDecoder(self.sample_rate, _G711.get(self.type, PcmEncoding.S16LE))


class _Nullable(BaseModel):
    @field_validator("*", mode="before")
    @classmethod
    def _default_for_null(cls, value: object, info: ValidationInfo) -> object:
        return cls.model_fields[str(info.field_name)].default if value is None else value


class TranscriptionFields(_Nullable, SpeechFields):
    model: Name = ""
    language: Name = ""

    @property
    def is_streaming(self) -> bool:
        return bool(_STREAMING_MODEL.match(self.model))


class TurnDetection(_Nullable):
    type: Literal["server_vad", "semantic_vad"] = "server_vad"
    threshold: Annotated[float, Field(ge=0, le=1)] = 0.5  # the detector sets its own level
    prefix_padding_ms: Annotated[int, Field(ge=0, le=10_000)] = 300
    silence_duration_ms: Annotated[int, Field(ge=0, le=60_000)] = 500
    eagerness: Literal["low", "medium", "high", "auto"] = "auto"

    @property
    def silence_ms(self) -> int:
        is_semantic = self.type == "semantic_vad"
        return _SILENCE_BY_EAGERNESS[self.eagerness] if is_semantic else self.silence_duration_ms

    def to_dict(self) -> dict[str, Any]:
        if self.type == "semantic_vad":
            return self.model_dump(include={"type", "eagerness"})
        return self.model_dump(exclude={"eagerness"})


def _in_either_shape(name: str, beta_name: str) -> Any:
    return Field(None, validation_alias=AliasChoices(AliasPath("audio", "input", name), beta_name))


class SessionUpdate(BaseModel):
    """A field that is left out keeps its value, and one that is null is cleared."""

    type: str | None = None
    format: AudioFormat | None = _in_either_shape("format", "input_audio_format")
    transcription: TranscriptionFields | None = _in_either_shape(
        "transcription", "input_audio_transcription"
    )
    turn_detection: TurnDetection | None = _in_either_shape("turn_detection", "turn_detection")
    include: list[Literal["item.input_audio_transcription.logprobs"]] | None = None

    @field_validator("type")
    @classmethod
    def _only_transcription(cls, value: str | None) -> str | None:
        if value not in (None, "transcription"):
            raise ValueError("this server only transcribes, so it should be 'transcription'")
        return value


@dataclass(frozen=True)
class Session:
    id: str
    format: AudioFormat = field(default_factory=AudioFormat)
    transcription: TranscriptionFields = field(default_factory=TranscriptionFields)
    turn_detection: TurnDetection | None = field(default_factory=TurnDetection)
    include: tuple[str, ...] = ()

    def updated(self, update: SessionUpdate) -> Self:
        transcription = _merged(self.transcription, update.transcription) or TranscriptionFields()
        values: dict[str, Any] = {
            "format": update.format or AudioFormat(),
            "transcription": transcription,
            "turn_detection": _merged(self.turn_detection, update.turn_detection),
            "include": tuple(dict.fromkeys(update.include or ())),
        }
        changes = {name: values[name] for name in update.model_fields_set & values.keys()}
        session = replace(self, **changes)
        if session.transcription.is_streaming and not self.transcription.is_streaming:
            # Their clients leave turn detection out, and expect it to be off.
            return replace(session, turn_detection=changes.get("turn_detection"))
        return session

    def to_dict(self, default_model: str, *, is_beta: bool) -> dict[str, Any]:
        transcription = self.transcription.model_dump(mode="json", exclude_unset=True)
        transcription["model"] = self.transcription.model or default_model
        turn_detection = self.turn_detection and self.turn_detection.to_dict()
        common = {
            "id": self.id,
            "object": "realtime.transcription_session",
            "include": list(self.include) or None,
        }
        if is_beta:
            return common | {
                "client_secret": {"value": "", "expires_at": 0},  # required, though there is none
                "input_audio_format": _BETA_FORMATS[self.format.type],
                "input_audio_noise_reduction": None,
                "input_audio_transcription": transcription,
                "turn_detection": turn_detection,
            }
        audio = {
            "format": self.format.model_dump(
                include={"type"} if self.format.type in _G711 else None
            ),
            "noise_reduction": None,
            "transcription": transcription,
            "turn_detection": turn_detection,
        }
        return common | {"type": "transcription", "audio": {"input": audio}}


def _merged(current: _Settings | None, update: _Settings | None) -> _Settings | None:
    if not (current and update):
        return update
    return current.model_copy(update={n: getattr(update, n) for n in update.model_fields_set})
