"""The types that all other layers share: errors, sentences, trees, the vocabulary and settings."""
