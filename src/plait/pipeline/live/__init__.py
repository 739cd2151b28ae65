"""Transcribe audio as it arrives."""
