"""Parse a transcription server's replies. Only the text is required, as servers differ widely."""

from contextlib import suppress
from typing import Annotated, Any, TypeVar

import regex
from pydantic import (
    AliasChoices,
    AliasPath,
    BaseModel,
    Field,
    FiniteFloat,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
)

from plait.errors import LanguageError
from plait.text.events import BLANK, without_event_marks
from plait.text.languages import UNDETERMINED, language_codes

_MAX_MESSAGE = 300  # characters
_MAX_LANGUAGES = 8
_CONTROLS = regex.compile(r"[\p{Cc}\s]+")
_LANGUAGE_PREFIX = regex.compile(r"^language ([\w ,]{1,60})<asr_text>")  # Qwen3-ASR's


def _or_none(value: Any, handler: ValidatorFunctionWrapHandler) -> Any:
    try:
        return handler(value)
    except ValidationError:
        return None


_Value = TypeVar("_Value")
_Lenient = Annotated[_Value | None, WrapValidator(_or_none)]  # a malformed value counts as none
_Name = Annotated[str, Field(max_length=60)]


class ReplyWord(BaseModel):
    word: str
    start: FiniteFloat
    end: FiniteFloat
    language: _Lenient[_Name] = None
    confidence: _Lenient[Annotated[float, Field(ge=0, le=1)]] = Field(
        default=None, validation_alias=AliasChoices("confidence", "probability")
    )


class _ReplySegment(BaseModel):
    words: _Lenient[list[ReplyWord]] = None


class _ReplyLanguage(BaseModel):
    code: _Name


class Reply(BaseModel):
    text: str
    language: _Lenient[_Name] = None
    languages: _Lenient[list[_ReplyLanguage]] = None
    words: _Lenient[list[ReplyWord]] = None
    segments: _Lenient[list[_ReplySegment]] = None

    @classmethod
    def parse(cls, body: str, content_type: str) -> "Reply | None":
        """None if the body is no transcript, in whichever format the server chose."""
        with suppress(ValidationError):
            return cls.model_validate_json(body)
        is_text = content_type.startswith("text/plain") and not body.lstrip().startswith("{")
        return cls(text=body) if is_text else None

    @property
    def spoken_text(self) -> str:
        """On one line, without the model's control tokens and its marks for noises."""
        text = _LANGUAGE_PREFIX.sub("", _one_line(self.text))
        return _one_line(without_event_marks(text).replace(BLANK, " "))

    @property
    def timed_words(self) -> list[ReplyWord]:
        """OpenAI lists them at the top, and some servers inside each segment."""
        return self.words or [word for part in self.segments or () for word in part.words or ()]

    @property
    def language_codes(self) -> tuple[str, ...]:
        """The languages that the server detected, by name or code, and that plait knows of."""
        prefix = _LANGUAGE_PREFIX.match(_one_line(self.text))
        names = [self.language, *(listed.code for listed in self.languages or ())]
        codes: list[str] = []
        for name in filter(None, [*names[:_MAX_LANGUAGES], prefix[1] if prefix else None]):
            with suppress(LanguageError):
                codes += language_codes(name)
        return tuple(code for code in dict.fromkeys(codes) if code != UNDETERMINED)


class Refusal(BaseModel):
    """The body of an error, in OpenAI's shape or a web framework's."""

    message: str = Field(
        validation_alias=AliasChoices(
            AliasPath("error", "message"),
            AliasPath("detail", 0, "msg"),
            "message",
            "detail",
            "error",
        )
    )
    code: _Lenient[str] = Field(default=None, validation_alias=AliasPath("error", "code"))

    @classmethod
    def parse(cls, body: str, default: str) -> "Refusal":
        try:
            return cls.model_validate_json(body)
        except ValidationError:
            return cls(message=default)


def printable(message: str) -> str:
    """A server's words, fit for one line of a terminal."""
    return _one_line(message)[:_MAX_MESSAGE]


def _one_line(text: str) -> str:
    return _CONTROLS.sub(" ", text).strip()
