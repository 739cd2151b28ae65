"""Make mixed speech by joining the start of one sentence to the end of another."""
