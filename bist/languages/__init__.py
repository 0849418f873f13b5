"""Beyond the paper: the languages of a model and of a text, and their lexicons."""
