"""What a run was asked for, as names and paths that can be compared, and sent to a worker."""

import hashlib
from dataclasses import astuple, dataclass, replace
from functools import cached_property
from pathlib import Path

from plait.corpus.manifest import Utterance
from plait.engines.whisper.names import SHORT_NAMES
from plait.errors import AudioError
from plait.files import content_digest, fingerprint, is_stream
from plait.pipeline.api import Device, load_rescorer
from plait.pipeline.progress import Channels, Options
from plait.text.chinese import ChineseScript
from plait.text.loading import load_tagger


@dataclass(frozen=True)
class Setup:
    model: str
    languages: tuple[str, ...] = ()
    keywords: tuple[str, ...] = ()
    chinese: ChineseScript = ChineseScript.SIMPLIFIED
    channels: Channels = Channels.MIX
    prompt: str = ""
    tagger: Path | None = None
    lm: Path | None = None
    lm_weight: float | None = None
    translate_to: str | None = None
    translator: str | None = None
    device: Device = Device.AUTO
    threads: int = 0
    track: int | None = None
    verbatim: bool = False

    def options(self) -> Options:
        tagger, rescorer = load_tagger(self.tagger), load_rescorer(self.lm, self.lm_weight)
        return Options(
            self.languages,
            self.keywords,
            self.chinese,
            self.channels,
            self.prompt,
            tagger,
            rescorer,
            self.track,
            self.verbatim,
        )

    def absolute(self) -> "Setup":
        """The same, from any working directory."""
        model, translator = _folder(self.model), _folder(self.translator)
        return replace(
            self,
            model=str(model or self.model),
            translator=str(translator) if translator else self.translator,
            tagger=self.tagger and self.tagger.absolute(),
            lm=self.lm and self.lm.absolute(),
        )

    @property
    def files(self) -> list[Path]:
        """Those of the user's that it reads."""
        folders = filter(None, map(_folder, (self.model, self.translator)))
        inside = (path for folder in folders for path in sorted(folder.iterdir()))
        return [path for path in (self.tagger, self.lm, *inside) if path and path.is_file()]

    @property
    def streams(self) -> list[Path]:
        """Those that come through a pipe."""
        return [path for path in (self.tagger, self.lm) if path and is_stream(path)]

    def identity(self, recording: Utterance) -> str:
        """It changes with the audio, and with all that can change the transcript."""
        assert recording.path
        try:
            audio = _stamp(recording.path), recording.start, recording.end, recording.channel
        except OSError as error:
            raise AudioError(f"{recording.path}: {error.strerror}") from error
        return hashlib.sha256(ascii((audio, self._settings)).encode()).hexdigest()[:32]

    @cached_property
    def _settings(self) -> tuple[object, ...]:
        model = "" if _folder(self.model) else SHORT_NAMES.get(self.model, self.model)
        translator = None if _folder(self.translator) else self.translator
        plain = replace(self, model=model, translator=translator, tagger=None, lm=None)
        *settings, track, verbatim = astuple(replace(plain, device=Device.AUTO, threads=0))
        # What is seldom given counts only when it is, so that finished outputs stay finished.
        rare = filter(None, [track, verbatim and "verbatim", *map(content_digest, self.streams)])
        return *settings, fingerprint(self.files), *rare


def _stamp(path: Path) -> str:
    return content_digest(path) if is_stream(path) else fingerprint([path])


def _folder(name: str | None) -> Path | None:
    if not name or name in SHORT_NAMES or not Path(name).expanduser().is_dir():
        return None
    return Path(name).expanduser().absolute()
