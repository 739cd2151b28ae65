from .api import add, build, merge
from .entries import Entry, Lexicon, Phones, Source, language_of, sound_of

__all__ = [
    "Entry",
    "Lexicon",
    "Phones",
    "Source",
    "add",
    "build",
    "language_of",
    "merge",
    "sound_of",
]
