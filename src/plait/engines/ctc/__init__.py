"""Models trained with CTC, on ONNX Runtime."""
