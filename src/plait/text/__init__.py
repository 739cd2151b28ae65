"""Languages, scripts, words and tokens."""
