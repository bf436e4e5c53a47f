"""The command line, the bot and the loop of `run`, with the settings and the wiring of the parts."""
