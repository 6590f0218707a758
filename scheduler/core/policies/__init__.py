"""The policies that the cycle calls on: gangs, placeholders, reservations and preemption."""
