"""A cluster in memory, for the demo and for tests."""

from scheduler.cluster.simulator.cluster import SimulatedCluster

__all__ = ["SimulatedCluster"]
