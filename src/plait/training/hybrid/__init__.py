"""Train a hybrid model with Kaldi, stage by stage."""
