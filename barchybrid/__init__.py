"""The arc-hybrid transition parser (the paper's section 4).

Read `transitions`, `features`, `scorer` and `search` for parsing, then `oracle` and `losses` for
training. Only the commands of this package are public; see `bist` for the API.
"""
