"""Read SegLST, the JSON list of segments that meeteval and the CHiME challenges use."""

from pathlib import Path
from typing import Annotated, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    TypeAdapter,
    ValidationError,
    model_validator,
)

from plait.corpus.conversations.recording import Recording
from plait.errors import FileError
from plait.files import read_text
from plait.types.utterance import Utterance

_Seconds = Annotated[float, Field(ge=0, le=1e7)]  # CHiME writes them as strings
_Line = Annotated[str, AfterValidator(lambda text: " ".join(text.split()))]


class _Segment(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    session_id: _Line
    words: _Line
    speaker: _Line | None = None
    start_time: _Seconds = 0.0
    end_time: _Seconds | None = None

    @model_validator(mode="after")
    def _runs_forward(self) -> Self:
        if self.end_time is not None and self.end_time < self.start_time:
            raise ValueError("it ends before it starts")
        return self


def read_seglst(path: Path) -> list[Recording]:
    """Segments without times keep their order."""
    try:
        segments = TypeAdapter(list[_Segment]).validate_json(read_text(path))
    except ValidationError as error:
        first = error.errors()[0]
        places = [f"segment {p + 1}" if isinstance(p, int) else p for p in first["loc"]]
        cause = ": ".join([*places, first["msg"].removeprefix("Value error, ")])
        raise FileError(f"{path}: not SegLST ({cause})") from error
    sessions: dict[str, list[Utterance]] = {}
    for segment in segments:
        rows = sessions.setdefault(name := segment.session_id, [])
        rows.append(
            Utterance(
                id=f"{name}#{len(rows) + 1}",
                text=segment.words,
                speaker=segment.speaker or None,
                start=segment.start_time,
                end=segment.end_time,
                source=name,
            )
        )
    return [Recording.of(name, rows) for name, rows in sessions.items()]
