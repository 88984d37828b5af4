"""Fitting models, comparing them, and searching over them."""
