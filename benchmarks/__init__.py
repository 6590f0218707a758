"""Berthline measured beside kube-scheduler. docs/performance.md has the method."""
