"""The command: its settings, and the wiring of the parts."""
