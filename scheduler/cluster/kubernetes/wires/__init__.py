"""Kept-alive connections for writes.

Nothing costs a burst more than its requests do. aiohttp takes five times the CPU for each, and
speaks only HTTP/1.1, where every write in flight needs a connection and a handshake of its own.
"""

from scheduler.cluster.kubernetes.wires.exchange import TOO_LATE, Headers, Message, NotSentError
from scheduler.cluster.kubernetes.wires.pool import CONNECT_SECONDS, Wires

__all__ = ["CONNECT_SECONDS", "TOO_LATE", "Headers", "Message", "NotSentError", "Wires"]
