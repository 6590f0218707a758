"""The commands that talk to a running Berthline through its API."""
