"""Building each subject's record from the rows of all tables, and checking it."""
