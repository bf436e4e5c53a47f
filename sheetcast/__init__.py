"""The command: settings, wiring, passes, the run loop and the bot."""
