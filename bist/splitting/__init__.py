"""Beyond the paper: running text to tokens, sentences and multiword tokens."""
