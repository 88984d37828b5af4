"""Results: their tables, their folder, their figures and the report."""
