"""Beyond the paper: what a treebank shows of trees, and parses that keep to it."""
