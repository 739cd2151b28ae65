"""The hybrid engine: a lexicon, an HMM acoustic model and an FST decoder, on Kaldi."""
