"""Transcribe speech that mixes languages, with every word in the language it was spoken in."""

import os

import lazy_loader

# Without this, ONNX Runtime reports its use to Microsoft. It reads it once, when it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

# The names are in __init__.pyi. Each is imported when first used, so that commands start quickly.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
