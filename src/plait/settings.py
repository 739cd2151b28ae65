"""Settings are frozen dataclasses. Each field says once what the API and the command line show."""

import inspect
import re
import textwrap
from collections.abc import Callable, Collection, Mapping
from dataclasses import MISSING, Field, field, fields
from functools import cache
from typing import Any, TypeVar, cast

from plait.errors import SettingError

_Settings = TypeVar("_Settings")
_Function = TypeVar("_Function", bound=Callable[..., Any])


def setting(
    default: Any = MISSING, *, help: str, flags: tuple[str, ...] = (), **option: Any
) -> Any:
    """A field. `flags` are its names on the command line, and `option` is for `typer.Option`.

    Its `min` and `max` hold in Python too.
    """
    return field(default=default, metadata={"help": help, "flags": flags, "option": option})


def settings_of(kind: Any, without: Collection[str] = ()) -> list[Field[Any]]:
    return [f for f in fields(kind) if "help" in f.metadata and f.name not in without]


def validated(
    kind: type[_Settings], given: Mapping[str, Any], without: Collection[str] = ()
) -> _Settings:
    """Make settings from a caller's keyword arguments, with their types and ranges checked."""
    from pydantic import ValidationError

    known = {f.name: f.metadata["option"] for f in settings_of(kind, without)}
    if unknown := given.keys() - known:
        raise SettingError(f"unknown setting {min(unknown)!r}; there are {', '.join(known)}")
    try:
        settings: _Settings = _adapter(cast(Any, kind)).validate_python(given)
    except ValidationError as error:
        [first, *_] = error.errors()
        name, cause = first["loc"][0], re.sub("^(Input|Value error,) ", "", first["msg"])
        if name not in given:
            raise SettingError(f"{name}: is needed") from None
        raise SettingError(f"{name}: {cause}, not {given.get(str(name))!r:.80}") from None
    for name, option in known.items():
        value, least, most = getattr(settings, name), option.get("min"), option.get("max")
        if value is not None and least is not None and not value >= least:
            raise SettingError(f"{name}: should be at least {least}, not {value}")
        if value is not None and most is not None and not value <= most:
            raise SettingError(f"{name}: should be at most {most}, not {value}")
    return settings


def refuse_settings(given: Mapping[str, Any], names: Collection[str]) -> None:
    """For a function that takes only some of a kind of settings."""
    if unknown := given.keys() & names:
        raise SettingError(f"unknown setting {min(unknown)!r}")


def takes_settings(kind: Any, without: Collection[str] = ()) -> Callable[[_Function], _Function]:
    """Make `help()` and editors show each setting in place of a function's `**settings`."""

    def decorate(function: _Function) -> _Function:
        signature, added = inspect.signature(function), settings_of(kind, without)
        parameters = [p for p in signature.parameters.values() if p.kind != p.VAR_KEYWORD]
        function.__signature__ = signature.replace(  # type: ignore[attr-defined]
            parameters=[*parameters, *map(as_parameter, added)]
        )
        lines = (
            textwrap.fill(f"{f.name}: {f.metadata['help']}", 96, subsequent_indent="    ")
            for f in added
        )
        function.__doc__ = "\n".join([inspect.getdoc(function) or "", "", *lines])
        return function

    return decorate


def as_parameter(setting: Field[Any]) -> inspect.Parameter:
    default = inspect.Parameter.empty if setting.default is MISSING else setting.default
    return inspect.Parameter(setting.name, inspect.Parameter.KEYWORD_ONLY, default=default)


@cache
def _adapter(kind: Any) -> Any:
    from pydantic import TypeAdapter

    return TypeAdapter(kind)
