"""Beyond the paper: tags, features and lemmas."""
