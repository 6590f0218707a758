"""The map of the cluster's accelerators, which static/berthline/map.js draws."""
