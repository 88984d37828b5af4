"""Mazes, their routes and representations, and the task files that describe them."""
