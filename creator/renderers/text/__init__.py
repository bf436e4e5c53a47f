"""Fonts, text layout and backdrops, for the renderers that draw words."""
