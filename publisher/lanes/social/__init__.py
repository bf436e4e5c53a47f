"""The lanes that post through a relay, to any platform in platforms.py, and the one straight to Instagram."""
