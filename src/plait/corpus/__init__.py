"""Collections of utterances: import, review, export, describe, split, splice and augment."""

import lazy_loader

# The names are in __init__.pyi. Each is imported when first used, so that commands start quickly.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
