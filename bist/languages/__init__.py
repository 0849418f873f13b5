"""Beyond the paper: the languages of a model and of a text.

names            the names and codes of languages
rules            what is special about single languages, as data
lexicon          each language's lexicon of lemmas
model_languages  the languages that a model reads
detection        which language of the world a text is in, for choosing a model
identifier       which of one model's languages a sentence is in
"""
