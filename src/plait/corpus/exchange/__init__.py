"""Corpora in other tools' layouts: a module for each, with `read` and perhaps `write`."""
