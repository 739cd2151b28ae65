"""The options of a transcription."""
