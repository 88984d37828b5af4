"""Models whose parts, or their weights, change with a hidden state."""
