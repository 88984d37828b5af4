"""Hidden states in a study: how many there are, what they mean, and their tables."""
