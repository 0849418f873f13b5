"""The first-order graph parser (the paper's section 5).

Read `arcs`, `scorer`, `search` and `eisner` for parsing, then `losses` for training. Only the
commands of this package are public; see `bist` for the API.
"""
