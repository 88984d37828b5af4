"""How well the models predict what was held out."""
