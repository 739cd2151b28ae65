"""What is trained with PyTorch. Each result is exported, so that using it needs none."""
