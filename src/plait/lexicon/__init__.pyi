from .api import add, build, merge
from .entries import Entry, EntrySource, Lexicon, Phones, language_of, symbol_of

__all__ = [
    "Entry",
    "EntrySource",
    "Lexicon",
    "Phones",
    "add",
    "build",
    "language_of",
    "merge",
    "symbol_of",
]
