"""Laying out alerts and cards as messages, and delivering them."""
