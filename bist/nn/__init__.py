"""The network in DyNet: the engine that trains, and the default one for parsing."""
