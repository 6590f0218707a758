"""`berthline simulate`, which needs no cluster or database, and does not load Django."""
