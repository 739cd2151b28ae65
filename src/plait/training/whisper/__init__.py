"""Adapt Whisper with a low-rank adapter, trained on the cached frames of its encoder."""
