"""The Whisper engine, with a beam search of plait's own."""
