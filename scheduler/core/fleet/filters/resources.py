"""Room on the node, for every resource and for the pod itself."""

from collections.abc import Iterable, Sequence

from scheduler.core.fleet.filters.base import ROOM, Filter, Refusal, Topic
from scheduler.core.fleet.shape import Shape
from scheduler.core.objects.pod import Pod
from scheduler.core.resources import PODS


class Room(Filter):
    def refusals(self, shape: Shape) -> Sequence[Refusal]:
        return [
            Refusal(
                "Too many pods" if resource == PODS else f"Insufficient {resource}",
                self.nodes.free(resource) < amount,
                lifted_by=(ROOM,),
                by_occupants=True,
            )
            for resource, amount in shape.requests
        ]

    def vacate(self, pod: Pod, slot: int) -> Iterable[Topic]:
        return (ROOM,)
