"""Who uses what, and who may use more: the queue tree, the trackers and their limits."""
