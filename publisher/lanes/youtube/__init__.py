"""The YouTube lane, which uploads a video in private and makes it public at its slot."""
