"""Give a command its options from the library: from a dataclass of settings, or from a function."""

import inspect
from collections.abc import Callable, Collection
from dataclasses import Field
from functools import partial, wraps
from typing import Any, get_args, get_origin, get_type_hints

from plait.cli.options import BY_KEYWORD, option
from plait.settings import as_parameter, settings_of

_Command = Callable[..., None]


def with_settings(
    kind: Any, without: Collection[str] = (), *, only: Collection[str] = (), **defaults: Any
) -> Callable[[_Command], _Command]:
    """The command's `**settings` get their values, ready to be passed to the library."""
    types = get_type_hints(kind)
    chosen = [f for f in settings_of(kind, without) if f.name in (only or types)]
    options = [_option(f, types[f.name]) for f in chosen]
    return partial(_extended, [o.replace(default=defaults.get(o.name, o.default)) for o in options])


def with_keywords(function: Callable[..., Any], **described: Any) -> Callable[[_Command], _Command]:
    """The same for the keywords that a function declares, with the function's defaults.

    A keyword becomes an option if it is described here, or in `BY_KEYWORD`.
    """
    kinds, declared = BY_KEYWORD | described, function.__annotations__  # without its settings
    assert described.keys() <= declared.keys()
    options = [
        keyword.replace(annotation=kinds[name])
        for name, keyword in inspect.signature(function).parameters.items()
        if name in kinds and name in declared
    ]
    return partial(_extended, options)


def _extended(options: list[inspect.Parameter], command: _Command) -> _Command:
    @wraps(command)
    def run(**arguments: Any) -> None:
        unset = [added.name for added in options if arguments[added.name] is None]
        command(**{name: value for name, value in arguments.items() if name not in unset})

    signature = inspect.signature(command)
    parameters = [p for p in signature.parameters.values() if p.kind != p.VAR_KEYWORD] + options
    run.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {p.name: p.annotation for p in parameters}
    return run


def _option(setting: Field[Any], kind: Any) -> inspect.Parameter:
    parameter, metadata = as_parameter(setting), setting.metadata
    if get_origin(kind) is tuple:  # an option that can be repeated
        kind = list[get_args(kind)[0]] | None  # type: ignore[misc]
        parameter = parameter.replace(default=parameter.default or None)
    flags = metadata["flags"] or [f"--{setting.name.replace('_', '-')}"]
    details = {"show_default": bool(parameter.default)} | metadata["option"]
    return parameter.replace(annotation=option(kind, metadata["help"], *flags, **details))
