"""The files that a run reads, and a hash of all that can change one of its transcripts."""

import hashlib
from dataclasses import fields, replace
from pathlib import Path

from plait.engines.whisper.names import SHORT_NAMES
from plait.errors import AudioError
from plait.files import content_digest, fingerprint, is_stream
from plait.options import Device, Options
from plait.pipeline.loading import files_of, folder_named
from plait.types.utterance import Utterance

# These are hashed in this order, as in the ledgers that exist. Any other option counts only when
# it is given, so that adding one leaves finished outputs finished.
_ALWAYS_HASHED = (
    *("model", "languages", "keywords", "chinese", "channels", "prompt", "tagger", "lm"),
    *("lm_weight", "translate_to", "translator", "device", "threads"),
)


def input_files(options: Options) -> list[Path]:
    """The user's own models."""
    named = (path for path in (options.tagger, options.lm) if path and path.is_file())
    return [*named, *files_of(options.model), *files_of(options.translator)]


def input_streams(options: Options) -> list[Path]:
    """Those that come through a pipe."""
    return [path for path in (options.tagger, options.lm) if path and is_stream(path)]


class Identities:
    """Gives each recording an identity, which changes with its audio and with the options."""

    def __init__(self, options: Options) -> None:
        # Files count by their contents, wherever they are.
        plain = replace(
            options,
            model=""
            if folder_named(options.model)
            else SHORT_NAMES.get(options.model, options.model),
            translator=None if folder_named(options.translator) else options.translator,
            device=Device.AUTO,
            threads=0,
        )
        values = vars(plain) | {"tagger": None, "lm": None, "chinese": options.characters}
        rare = (
            field.name if values[field.name] is True else values[field.name]
            for field in sorted(fields(plain), key=lambda field: field.name)
            if field.name not in _ALWAYS_HASHED and values[field.name] != field.default
        )
        self._settings = (
            *(values[name] for name in _ALWAYS_HASHED),
            fingerprint(input_files(options)),
            *rare,
            *map(content_digest, input_streams(options)),
        )

    def __call__(self, recording: Utterance) -> str:
        path = recording.path
        assert path
        try:
            stamp = content_digest(path) if is_stream(path) else fingerprint([path])
        except OSError as error:
            raise AudioError(f"{path}: {error.strerror}") from error
        audio = stamp, recording.start, recording.end, recording.channel
        return hashlib.sha256(ascii((audio, self._settings)).encode()).hexdigest()[:32]
