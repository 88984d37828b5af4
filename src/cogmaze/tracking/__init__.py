"""From a tracker's exports to a visit table, and from positions to heat maps."""
