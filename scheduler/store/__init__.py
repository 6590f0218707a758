"""The engine's store, on Django's database."""

from scheduler.store.database import DatabaseStore

__all__ = ["DatabaseStore"]
