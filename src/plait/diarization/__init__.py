"""Speaker diarization: local segmentation, an embedding for each excerpt, and clustering."""
