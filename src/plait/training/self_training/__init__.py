"""Self-training: a model labels speech that has no text, and the next one learns from it."""
