"""The tables of results, their folder, and the migration of earlier formats."""
