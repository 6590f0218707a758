"""Judges placements from the API server's own manifests, with none of the scheduler's logic."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from decimal import Decimal
from functools import cache

from kubernetes.utils import parse_quantity
from msgspec import Struct

from scheduler.cluster import names
from scheduler.cluster.simulator.manifests import Manifest

Amounts = Mapping[str, str]


class Placement(Struct, frozen=True):
    """A pod's time on its node."""

    pod: Manifest
    began: float = -math.inf
    ended: float = math.inf


def violations(
    nodes: Sequence[Manifest], placements: Sequence[Placement], quotas: Mapping[str, Amounts]
) -> list[str]:
    """Capacity, quotas and selectors must hold at every moment, and the other rules at the end."""
    room = {_name(node): node["status"]["allocatable"] for node in nodes}
    labels = {_name(node): _labels(node) for node in nodes}
    if lost := [placement.pod for placement in placements if _node(placement.pod) not in room]:
        return [f"node: {_name(pod)} is on {_node(pod)}, which does not exist" for pod in lost]
    remaining = [placement.pod for placement in placements if placement.ended == math.inf]
    return [
        *_excesses("capacity", placements, _node, room),
        *_excesses("quota", placements, lambda pod: _labels(pod).get(names.QUEUE, ""), quotas),
        *_wrong_nodes(placements, labels),
        *_inter_pod_violations(remaining, labels),
        *_partial_gangs(remaining),
    ]


def device_violations(pods: Sequence[Manifest], claims: Sequence[Manifest]) -> Iterator[str]:
    """Each pool is named after its node, and each claim after the one pod that uses it."""
    statuses = {_name(claim): claim["status"] for claim in claims}
    holders: dict[tuple[str, str], str] = {}
    for pod in pods:
        status = statuses[_name(pod)]
        if [each["name"] for each in status.get("reservedFor", ())] != [_name(pod)]:
            yield f"claim: {_name(pod)} is bound, but its claim is not reserved for it"
        for result in status.get("allocation", {}).get("devices", {}).get("results", ()):
            if result["pool"] != _node(pod):
                yield f"claim: {_name(pod)} is on {_node(pod)}, but its device is not"
            if (
                other := holders.setdefault((result["pool"], result["device"]), _name(pod))
            ) != _name(pod):
                yield f"device: {_name(pod)} and {other} have the same one"


def _excesses(
    rule: str,
    placements: Sequence[Placement],
    holder_of: Callable[[Manifest], str],
    limits: Mapping[str, Amounts],
) -> list[str]:
    moves = [(placement.began, 1, placement.pod) for placement in placements]
    moves += [(placement.ended, -1, placement.pod) for placement in placements]
    used: defaultdict[tuple[str, str], Decimal] = defaultdict(Decimal)
    found = set()
    for _, sign, pod in sorted(moves, key=lambda move: move[:2]):
        holder = holder_of(pod)
        requests = [each["resources"]["requests"] for each in pod["spec"]["containers"]]
        for resource, limit in limits.get(holder, {}).items():
            asked = sum(_amount(each.get(resource, "0")) for each in [*requests, {"pods": "1"}])
            used[holder, resource] += sign * asked
            if used[holder, resource] > _amount(limit):
                found.add(f"{rule}: {holder} held more than {limit} of {resource}")
    return sorted(found)


def _wrong_nodes(
    placements: Sequence[Placement], labels: Mapping[str, dict[str, str]]
) -> Iterator[str]:
    for pod in (placement.pod for placement in placements):
        if not pod["spec"].get("nodeSelector", {}).items() <= labels[_node(pod)].items():
            yield f"selector: {_name(pod)} does not select {_node(pod)}"


def _inter_pod_violations(
    pods: Sequence[Manifest], labels: Mapping[str, dict[str, str]]
) -> list[str]:
    pods_by_label: defaultdict[tuple[str, str], set[int]] = defaultdict(set)
    for index, pod in enumerate(pods):
        for label in _labels(pod).items():
            pods_by_label[label].add(index)

    @cache
    def domains(key: str) -> set[str]:
        return {own[key] for own in labels.values()}

    def matching_pods(term: Manifest) -> Counter[str]:
        """How many pods that the term selects are in each of its domains."""
        wanted = term["labelSelector"]["matchLabels"].items()
        selected = set.intersection(*(pods_by_label[label] for label in wanted))
        return Counter(labels[_node(pods[index])][term["topologyKey"]] for index in selected)

    found = []
    for pod in pods:
        avoided = pod["spec"].get("affinity", {}).get("podAntiAffinity", {})
        for term in avoided.get("requiredDuringSchedulingIgnoredDuringExecution", ()):
            domain = labels[_node(pod)][term["topologyKey"]]
            itself = term["labelSelector"]["matchLabels"].items() <= _labels(pod).items()
            if matching_pods(term)[domain] > itself:
                found.append(f"anti-affinity: {_name(pod)} shares {domain}")
        for term in pod["spec"].get("topologySpreadConstraints", ()):
            counts, key = matching_pods(term), term["topologyKey"]
            skew = counts[labels[_node(pod)][key]] - min(counts[each] for each in domains(key))
            if skew > term["maxSkew"]:
                found.append(f"spread: {_name(pod)} is in a {key} with a skew of {skew}")
    return found


def _partial_gangs(pods: Sequence[Manifest]) -> Iterator[str]:
    started = Counter(
        (_labels(pod)[names.APP_ID], int(size))
        for pod in pods
        if (size := pod["metadata"].get("annotations", {}).get(names.GANG_SIZE))
    )
    for (gang, size), members in started.items():
        if members < size:
            yield f"gang: {gang} has {members} of its {size} members"


@cache
def _amount(quantity: str) -> Decimal:
    return Decimal(parse_quantity(quantity))


def _name(manifest: Manifest) -> str:
    return str(manifest["metadata"]["name"])


def _labels(manifest: Manifest) -> dict[str, str]:
    labels: dict[str, str] = manifest["metadata"].get("labels", {})
    return labels


def _node(pod: Manifest) -> str:
    return str(pod["spec"]["nodeName"])
