"""Run Whisper's network. `network.py` defines it once, and each runtime supplies the operations."""
