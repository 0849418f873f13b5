"""The command lines. None loads DyNet before its arguments are read."""
