"""The scheduling core: events in, decisions out. No I/O, clock, lock or framework."""
