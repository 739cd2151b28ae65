"""Error rates for mixed speech."""
