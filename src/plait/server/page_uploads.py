"""Read the transcript that the page sends with a request."""

from dataclasses import replace

from plait.errors import FileError
from plait.formats import json
from plait.server.errors import ApiError
from plait.server.forms import Upload
from plait.types.transcript import Transcript

_MAX_BYTES = 50_000_000  # about 30 hours of speech


def uploaded_transcript(upload: Upload) -> Transcript:
    name, file = upload.file("transcript")
    if (file.size or 0) > _MAX_BYTES:
        message = f"{name}: a transcript may have up to {_MAX_BYTES / 1e6:g} MB"
        raise ApiError(413, message, "too_large", "transcript")
    try:
        text = file.file.read().decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise FileError(f"{name}: not UTF-8 text; save it as UTF-8") from error
    # Its link to audio would be a path on the server, which no client may choose.
    return replace(json.parse(text, name), audio=None)
