"""Preemption: finds the cheapest victims, and evicts them only if a simulation shows it helps."""
