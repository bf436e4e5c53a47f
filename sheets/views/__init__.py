"""Our own tabs. Each is laid out by a pure function that gives a grid, and `tabs.py` gathers what they need."""
