"""What may be said of one subject: the claims, and their test."""
