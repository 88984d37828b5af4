"""Finding the role of each column in a sheet, and turning its rows into numbers."""
