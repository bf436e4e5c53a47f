"""Fonts and text layout, for the renderers that draw words."""
