"""Records, states and failure classes. Nothing here does I/O."""
