"""Reading a file of any format as a sheet of text cells, and cells as numbers or times."""
