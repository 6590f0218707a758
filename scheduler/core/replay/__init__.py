"""Replays a trace of jobs through a core of its own, for `berthline simulate`."""
