"""The network in DyNet: the engine that trains, and the default one for parsing.

Start with `encoder`, which is the paper's section 3. `network` joins it to one parser's scorer.
"""
