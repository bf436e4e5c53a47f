"""Media files: storing them, checking that they play, repacking them, and fetching those that cells point at."""
