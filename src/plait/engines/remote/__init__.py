"""The remote engine: any server that speaks OpenAI's transcription API."""
