"""From treebanks to a stored model.

The paper's training is in `loop`. `run` has the steps of a whole run, and `data` those that come
before the first epoch.
"""
