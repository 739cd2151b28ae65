"""Many recordings in one run, in this process or on a Ray cluster."""
