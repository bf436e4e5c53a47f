"""Rendered files: storing them, checking that they play, and fetching what a cell points at."""
