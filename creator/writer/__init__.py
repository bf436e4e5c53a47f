"""The writer: a chat model that is asked for words."""
