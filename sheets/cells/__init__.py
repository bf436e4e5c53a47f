"""Turns a grid of cells into the facts of each row, with no ledger."""
