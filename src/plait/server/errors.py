"""Every error, in OpenAI's shape."""

from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.responses import JSONResponse

from plait.errors import AudioError, LanguageError, PlaitError, RemoteError

_TYPES = {401: "authentication_error", 429: "rate_limit_error"}


class ApiError(HTTPException):
    def __init__(
        self,
        status: int,
        message: str,
        code: str | None = None,
        param: str | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__(status, message, headers)
        self.code = code
        self.param = param

    @classmethod
    def of(cls, error: Exception) -> "ApiError":
        """Only errors that were written for users are passed on to the client."""
        match error:
            case ApiError():
                return error
            case HTTPException() if "exceeded maximum size" in error.detail:
                # The form's parser names no field, and a speaker's sample is the usual cause.
                message = f"{error.detail} Note that known_speaker_references are not supported."
                return cls(400, message, "invalid_value")
            case HTTPException():
                return cls(error.status_code, error.detail, headers=error.headers)
            case ValidationError():
                first = error.errors()[0]
                param = ".".join(key for key in first["loc"] if isinstance(key, str)) or None
                cause = first["msg"].removeprefix("Value error, ")
                return cls(400, f"{param}: {cause}" if param else cause, "invalid_value", param)
            case LanguageError():
                return cls(400, str(error), "invalid_language")
            case AudioError():
                return cls(400, str(error), "invalid_audio", "file")
            case RemoteError():
                return cls(502, str(error), "upstream_failed")
            case PlaitError():
                return cls(400, str(error), "invalid_value")
            case ClientDisconnect():
                return cls(499, "the client has left")
        return cls(500, "the server failed; its log has the cause")

    @property
    def body(self) -> dict[str, Any]:
        usual = "server_error" if self.status_code >= 500 else "invalid_request_error"
        kind = _TYPES.get(self.status_code, usual)
        return {
            "error": {"message": self.detail, "type": kind, "param": self.param, "code": self.code}
        }

    @property
    def response(self) -> JSONResponse:
        return JSONResponse(self.body, self.status_code, self.headers)


EXPECTED = (HTTPException, ValidationError, PlaitError, ClientDisconnect)
