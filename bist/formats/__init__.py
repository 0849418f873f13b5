"""Bytes to sentences, vectors and models, and back."""
