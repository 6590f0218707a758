"""The settings that the core runs under."""

from msgspec import Struct


class Options(Struct, frozen=True):
    scheduler_names: tuple[str, ...] = ("berthline",)
    best_effort_memory: int = 1_000_000
    volume_timeout: float = 600.0
    reserved_share: float = 0.2  # Of the nodes.
    shadow: bool = False  # The pods of `scheduler_names` are placed by another, which we watch.
