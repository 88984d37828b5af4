"""The page on which a user draws a task."""
