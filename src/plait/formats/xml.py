"""Text for the XML writers. They join strings, as building a tree takes ten times as long."""

import re
from html import escape

from plait.files import encoded

_ILLEGAL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")  # even as references


def escaped(text: str) -> str:
    """Text for an element or a quoted attribute, without the characters that XML cannot hold."""
    return escape(legal(text))


def legal(text: str) -> str:
    return text if text.isprintable() else _ILLEGAL.sub("", encoded(text).decode())
