"""Pods that no filter can tell apart share a shape, and are filtered once."""

from collections.abc import Iterator

from msgspec import Struct

from scheduler.core.objects.constraints import UNCONSTRAINED, Constraints, PodTerm, Spread
from scheduler.core.objects.pod import Pod


class Shape(Struct, frozen=True, cache_hash=True):
    namespace: str
    requests: tuple[tuple[str, int], ...]
    constraints: Constraints
    labels: tuple[tuple[str, str], ...]  # Only those that some pod's selector reads.


class Shaper:
    """Leaves out labels that no selector reads, such as an executor's number."""

    def __init__(self) -> None:
        self._keys: set[str] = set()

    def shape(self, pod: Pod) -> Shape:
        labels = sorted(label for label in pod.labels.items() if label[0] in self._keys)
        requests = tuple(sorted(pod.requests.items()))
        return Shape(pod.namespace, requests, pod.constraints, tuple(labels))

    def learn(self, pod: Pod) -> set[str]:
        """Note the label keys that a pod selects by. Pods with a new one change shape."""
        if pod.constraints is UNCONSTRAINED:
            return set()
        new = {
            requirement.key
            for term in _pod_selecting(pod.constraints)
            if term.selector
            for requirement in term.selector.requirements
        } - self._keys
        self._keys |= new
        return new


def _pod_selecting(constraints: Constraints) -> Iterator[PodTerm | Spread]:
    yield from constraints.affinity
    yield from constraints.anti_affinity
    yield from constraints.spread
    yield from (term for _, term in constraints.preferred_pods)
