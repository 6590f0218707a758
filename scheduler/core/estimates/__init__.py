"""Estimates when waiting pods start, by playing the scheduling pass forward on a snapshot."""
