"""Fine-tune a CTC model, and make a whole recognizer of it."""
