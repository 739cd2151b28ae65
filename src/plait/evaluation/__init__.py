"""Transcribe a manifest and score the result."""
