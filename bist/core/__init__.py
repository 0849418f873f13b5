"""What all other layers speak of: errors, sentences, trees, the vocabulary and the settings."""
