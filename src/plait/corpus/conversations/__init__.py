"""Whole recordings with who said what and when, as diarization is scored on them."""
