"""Write `reference.md` from the signatures and docstrings of plait's public names."""

import inspect
import re
import textwrap
from enum import Enum
from pathlib import Path

import plait

PAGE = Path(__file__).with_suffix(".md")
OPENING = """# Python reference

[The Python API](python.md) introduces these names. `python docs/reference.py` writes this page from their docstrings.
A parameter is described where it first appears, or else by the `--help` of the command's option with its name.
"""
# Members that other parts of plait use, and that programs must not rely on.
INTERNAL = {
    "LiveTranscription": "heard",
    "Options": "language_tags characters_of characters",
    "ScoreReport": "has_words worst title comparison",
    "Evaluation": "title comparison",
    "Segment": "gloss",
    "Transcriber": "start quiet try_translator stages hints check",
    "Transcript": "audio_file checksum",
    "Transcription": "batch_with",
}
PARAMETER = re.compile(r"(?m)^(\w+): (.*(?:\n    .*)*)\n?")


class Shown(str):
    """A default as it is written in code, with no address or path in it."""

    __repr__ = str.__str__


def default_of(value):
    if value is inspect.Parameter.empty:
        return value
    if isinstance(value, Enum):
        return value.value
    return value if isinstance(value, str | int | float | tuple | None) else Shown("...")


def call(name, function):
    parameters = [
        parameter.replace(annotation=parameter.empty, default=default_of(parameter.default))
        for parameter in inspect.signature(function).parameters.values()
        if parameter.name != "self"
    ]
    return f"{name}{inspect.Signature(parameters)}"


def described(name, function, shared):
    """A parameter that was described under an earlier name is not described again."""
    text = inspect.getdoc(function) or ""
    yield "```text\n" + textwrap.fill(call(name, function), 100, subsequent_indent="    ") + "\n```"
    yield PARAMETER.sub("", text).strip()
    new = [pair for pair in PARAMETER.findall(text) if pair not in shared]
    shared.update(new)
    yield "\n".join(f"- `{parameter}`: {' '.join(help.split())}" for parameter, help in new)


def members(kind):
    if issubclass(kind, Enum):
        yield "Its values are " + ", ".join(f"`{member.name}`" for member in kind) + "."
        return
    hidden = INTERNAL.get(kind.__name__, "").split()
    names = [*getattr(kind, "__dataclass_fields__", ()), *getattr(kind, "model_fields", ())]
    if public := [f"`{name}`" for name in names if name[0] != "_" and name not in hidden]:
        yield f"Fields: {', '.join(public)}."
    rows = []
    for name, member in vars(kind).items():
        is_public = name[0] != "_" and name not in hidden
        if is_public and (inspect.isfunction(member) or isinstance(member, property)):
            summary = " ".join((inspect.getdoc(member) or "").partition("\n\n")[0].split())
            shown = call(name, member) if inspect.isfunction(member) else name
            rows.append(f"- `{shown}`" + f": {summary}" * bool(summary))
    yield "\n".join(rows)


def sections(module, shared):
    yield f"## `{module.__name__}`"
    named = [(name, getattr(module, name)) for name in sorted(module.__all__, key=str.swapcase)]
    for name, value in named:
        if inspect.isclass(value):
            docstring = vars(value).get("__doc__") or ""
            yield f"### `{name}`"
            yield "" if docstring.startswith(f"{name}(") else inspect.cleandoc(docstring)
            yield from members(value)
        elif inspect.isfunction(value):
            yield f"### `{name}`"
            yield from described(name, value, shared)
    for _, value in named:
        if inspect.ismodule(value):
            yield from sections(value, shared)


def page():
    return OPENING + "\n" + "\n\n".join(filter(None, sections(plait, set()))) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
