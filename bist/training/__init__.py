"""From treebanks to a stored model."""
