"""Checking each winner against its animal, and the findings that follow."""
