"""The database. Amounts are maps in the core's units: millicores, bytes and items."""

from scheduler.models.cluster import Node, Queue, Usage
from scheduler.models.control import ConfigRevision, Leader, QueueFile
from scheduler.models.history import Event, Eviction, UsageSample
from scheduler.models.workload import Application, PredicateFailure, Reservation, Task

__all__ = [
    "Application",
    "ConfigRevision",
    "Event",
    "Eviction",
    "Leader",
    "Node",
    "PredicateFailure",
    "Queue",
    "QueueFile",
    "Reservation",
    "Task",
    "Usage",
    "UsageSample",
]
