"""The trials of a water maze, a Barnes maze or spontaneous alternation."""
