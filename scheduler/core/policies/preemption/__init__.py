"""Evicting pods: as few as will do, and only once it is proved that they will."""
