"""Read what a request asks for, and the audio that it brings."""

from collections.abc import AsyncIterator, Iterator
from dataclasses import Field as DataclassField
from dataclasses import dataclass, replace
from pathlib import Path, PureWindowsPath
from typing import TYPE_CHECKING, Annotated, Any, Self, TypeVar, get_origin, get_type_hints

from fastapi import Depends, Request
from pydantic import BaseModel, Field, create_model
from starlette.datastructures import FormData, ImmutableMultiDict, UploadFile

from plait.audio import SAMPLE_RATE, Samples
from plait.audio.decode import AudioFile
from plait.errors import DamagedAudioError
from plait.options import FOR_FILES, MODELS, RUNTIME, Channels, Options
from plait.server.errors import ApiError
from plait.server.service import Served
from plait.server.turns import Client
from plait.settings import settings_of

_Item = TypeVar("_Item")
_MAX_FIELDS = 1200  # each of 1,000 keywords may come as a field
_MAX_FIELD_BYTES = 64_000
_CLIENT_OPTIONS = settings_of(Options, without=[*MODELS, *RUNTIME, *FOR_FILES])

Name = Annotated[str, Field(max_length=200)]


class Fields(BaseModel):
    @classmethod
    def read(cls, fields: ImmutableMultiDict[str, _Item]) -> Self:
        """A list is `name[]` or `name`, repeated. An empty field counts as left out."""
        values: dict[str, Any] = {}
        for key, value in fields.multi_items():
            name = key.removesuffix("[]")
            if name in cls.model_fields and get_origin(cls.model_fields[name].annotation) is list:
                values.setdefault(name, []).extend([value] if value else [])
            elif value:
                values[name] = value
        return cls.model_validate(values)


def _field(kind: Any, setting: DataclassField[Any]) -> Any:
    """A list may be repeated in a form, and a short text must be short."""
    if get_origin(kind) is tuple:
        return list[Name] if setting.name == "languages" else list[str], []
    return (Name | None if kind == str | None else kind), setting.default


if TYPE_CHECKING:
    _OptionFields = Fields
else:
    _OptionFields = create_model(
        "_OptionFields",
        __base__=Fields,
        **{s.name: _field(get_type_hints(Options)[s.name], s) for s in _CLIENT_OPTIONS},
    )


class SpeechFields(_OptionFields):
    """The options that a client may set, whether it sends a file or live audio."""

    @property
    def settings(self) -> dict[str, Any]:
        """Those that it did set."""
        given = self.model_dump(include={s.name for s in _CLIENT_OPTIONS}, exclude_unset=True)
        return {name: value for name, value in given.items() if value != []}


class _AudioFields(Fields):
    track: Annotated[int, Field(ge=1)] | None = None
    channels: Channels = Channels.MIX


@dataclass(frozen=True)
class _ClientsAudio(AudioFile):
    """Audio from sample `skipped` on, which is read no further once its client has left."""

    client: Client | None = None
    skipped: int = 0

    def blocks(self) -> Iterator[Samples]:
        assert self.client
        position = 0
        for block in super().blocks():
            self.client.check()
            if position + block.shape[1] > self.skipped:
                yield block[:, max(0, self.skipped - position) :]
            position += block.shape[1]


@dataclass(frozen=True)
class Upload:
    """Its files have no name on disk, so none can be left behind."""

    form: FormData
    client: Client
    max_minutes: float

    @property
    def settings(self) -> dict[str, Any]:
        """The options that only a file has, as far as they were set."""
        return _AudioFields.read(self.form).model_dump(exclude_unset=True)

    def file(self, field: str) -> tuple[Path, UploadFile]:
        """With the last part of the name that the client gave it."""
        file = self.form.get(field)
        if not isinstance(file, UploadFile):
            message = f"{field}: send a file in this field, as multipart/form-data"
            raise ApiError(400, message, "missing_file", field)
        return Path(PureWindowsPath(file.filename or "").name[-200:] or field), file

    def audio(self, *, may_be_damaged: bool = False, start: float = 0.0) -> AudioFile:
        """Decoded once before any work, since a header may lack the length, or lie about it."""
        name, file = self.file("file")
        header = AudioFile.open(name, file.file, self.settings.get("track"))
        audio = _ClientsAudio(**vars(header), client=self.client)
        self._check_length(name, header.duration or 0)
        samples = 0
        try:
            for block in audio.blocks():
                samples += block.shape[1]
                self._check_length(name, samples / SAMPLE_RATE)
        except DamagedAudioError:
            if not may_be_damaged:
                raise
        skipped = round(start * SAMPLE_RATE)
        return replace(audio, duration=max(0, samples - skipped) / SAMPLE_RATE, skipped=skipped)

    def _check_length(self, name: Path, seconds: float) -> None:
        if seconds > 60 * self.max_minutes:
            message = f"{name}: longer than the limit of {self.max_minutes:g} minutes"
            raise ApiError(413, message, "too_long", "file")


async def _upload(request: Request, service: Served) -> AsyncIterator[Upload]:
    async with request.form(
        max_files=2, max_fields=_MAX_FIELDS, max_part_size=_MAX_FIELD_BYTES
    ) as form:
        yield Upload(form, service.uploader(request.state.left), service.limits.minutes)


Uploaded = Annotated[Upload, Depends(_upload)]
