"""YouTube: a private upload through a resumable session, then the switch."""
