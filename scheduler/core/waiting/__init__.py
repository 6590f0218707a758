"""Pods that wait: where they are parked, in what order they are tried, and what they are told."""
