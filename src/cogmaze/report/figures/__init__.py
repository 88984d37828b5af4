"""The figures. Each function draws one from the tables, on given axes or on new ones."""
