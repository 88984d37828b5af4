"""The built-in rules, one to a file. Any rule in this folder is known by its name."""
