"""BIST inside other libraries."""
