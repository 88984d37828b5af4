"""What may be said of one subject: the claims, their test, and the checks by free runs."""
