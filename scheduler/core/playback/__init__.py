"""Runs a core of its own on a virtual clock, with no cluster behind it."""
