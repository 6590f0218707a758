"""Dynamic Resource Allocation: which devices exist, which claims hold them, and who gets one.

Start with `cache.py`, through which the rest of the core uses this package.
"""
