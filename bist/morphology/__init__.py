"""Beyond the paper: tags, features and lemmas.

columns           the columns that a model can predict, and their classes
paradigms         what a model stores of a language's words
learning          gathering that from treebanks and lexicon files
lexicon_files     reading a lexicon file

agreement         choosing UPOS, XPOS and FEATS together
guesser           a prior on them, from the endings of words

lemmas            the lemmas of a batch
lemma_ranking     the lemma of one word, from several kinds of evidence
lemma_lexicon     the evidence from the language's lexicon
dictionary        the evidence from the stored words
lemma_statistics  the evidence from how a treebank writes its lemmas
particles         verb particles within lemmas
"""
