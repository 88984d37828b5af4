"""Turning tracks into visits: cleaning, stays at nodes, trials and rewards."""
