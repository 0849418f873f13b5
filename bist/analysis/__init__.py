"""From an engine's numbers to an analysis, in NumPy alone."""
