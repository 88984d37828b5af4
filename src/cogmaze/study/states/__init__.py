"""Hidden states and switches: how many there are, what they mean, and their tables."""
