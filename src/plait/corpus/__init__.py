"""Collections of utterances."""
