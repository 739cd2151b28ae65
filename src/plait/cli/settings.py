"""Give a command an option for each field of a dataclass of settings."""

import inspect
from collections.abc import Callable, Collection
from dataclasses import Field
from functools import wraps
from typing import Annotated, Any, get_args, get_origin, get_type_hints

import typer

from plait.settings import as_parameter, settings_of

_Command = Callable[..., None]


def with_settings(
    kind: Any, without: Collection[str] = (), *, only: Collection[str] = (), **defaults: Any
) -> Callable[[_Command], _Command]:
    """The command's `**settings` get their values, ready to be passed to the library."""

    def decorate(command: _Command) -> _Command:
        signature, types = inspect.signature(command), get_type_hints(kind)
        options = [
            _option(f, types[f.name])
            for f in settings_of(kind, without)
            if f.name in (only or types)
        ]
        options = [o.replace(default=defaults.get(o.name, o.default)) for o in options]
        parameters = [p for p in signature.parameters.values() if p.kind != p.VAR_KEYWORD]

        @wraps(command)
        def run(**arguments: Any) -> None:
            unset = [option.name for option in options if arguments[option.name] is None]
            command(**{name: value for name, value in arguments.items() if name not in unset})

        run.__signature__ = signature.replace(parameters=[*parameters, *options])  # type: ignore[attr-defined]
        run.__annotations__ = {p.name: p.annotation for p in [*parameters, *options]}
        return run

    return decorate


def _option(setting: Field[Any], kind: Any) -> inspect.Parameter:
    parameter, metadata = as_parameter(setting), setting.metadata
    if get_origin(kind) is tuple:  # an option that can be repeated
        kind = list[get_args(kind)[0]] | None  # type: ignore[misc]
        parameter = parameter.replace(default=parameter.default or None)
    flags = metadata["flags"] or [f"--{setting.name.replace('_', '-')}"]
    shown = {"help": metadata["help"], "show_default": bool(parameter.default)}
    option = typer.Option(*flags, case_sensitive=False, **shown | metadata["option"])
    return parameter.replace(annotation=Annotated[kind, option])
