"""The Creator: claims a topic, renders it and hands the media over."""
