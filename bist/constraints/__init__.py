"""Beyond the paper: constraints and priors on trees, learned from a treebank by counting.

patterns     counts the patterns of the training trees
universal    what UD's guidelines allow of function words
violations   derives constraints from both, and finds where a parse violates them
repair       changes a parse so that it has fewer violations
attachments  priors on arcs, which help a model with a small treebank
"""
