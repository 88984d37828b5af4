"""Compiled replay and simulation, for any rule and any representation."""
