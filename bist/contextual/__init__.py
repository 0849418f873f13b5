"""Beyond the paper: word vectors from a frozen transformer. This needs the extra `ud`."""
