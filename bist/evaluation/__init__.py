"""Scores, their significance, and the analysis of errors."""
