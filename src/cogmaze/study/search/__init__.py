"""The one search: a space of models, the moves within it, and the pool that keeps every fit."""
