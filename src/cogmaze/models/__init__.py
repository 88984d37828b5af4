"""A model as a value: its map, parts and settings; its name; and its likelihood."""
