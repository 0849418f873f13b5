"""What the parsers and the engines share: batches, inputs, protocols and confidence. NumPy only."""
