"""Train recognizers and small networks. Each is exported, so that using it needs no PyTorch."""
