"""A trained model at work: on sentences, files, several cores, a cluster and spaCy's documents."""
