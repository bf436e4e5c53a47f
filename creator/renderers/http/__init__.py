"""Renders on a service that is driven from the settings alone."""
