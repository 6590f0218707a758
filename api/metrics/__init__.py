"""Prometheus metrics, the same from every web process."""
