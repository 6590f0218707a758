"""Joins the core to a cluster, a store and a clock."""
