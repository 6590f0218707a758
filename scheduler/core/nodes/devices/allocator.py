"""Chooses devices on one node for all of a pod's unallocated claims together."""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache

from msgspec import Struct
from msgspec.structs import replace

from scheduler.core.api.objects.cluster import Taint
from scheduler.core.api.objects.constraints import Toleration
from scheduler.core.api.objects.devices import (
    MAX_DEVICES_PER_CLAIM,
    AllocatedDevice,
    Allocation,
    Attribute,
    ClaimSpec,
    DeviceClass,
    DeviceConfig,
    ExactRequest,
)
from scheduler.core.api.objects.selectors import NodeTerm, Requirement
from scheduler.core.api.resources import Resources
from scheduler.core.nodes.devices.inventory import NodeDevices, Published
from scheduler.core.nodes.devices.search import Choice, Option, Problem, Request
from scheduler.core.nodes.devices.selectors import select
from scheduler.core.nodes.tolerations import tolerates

_CACHED_SELECTIONS = 256


class NodeProblem(Struct, frozen=True):
    """The search for some claims on one node, apart from which of its devices are taken."""

    problem: Problem
    candidates: int  # The devices that some request could get. Only these can block the claims.
    note: str  # Why a device was ruled out, if the pod's owner could not tell from the claim.


class _Selection(Struct, frozen=True):
    node: NodeDevices
    devices: int
    error: str


class Allocator:
    """Valid until a class changes. Every class that a claim names must exist."""

    def __init__(self, classes: Mapping[str, DeviceClass]) -> None:
        self._classes = classes
        # For a class and some selectors, what they select on each node.
        self._selections = lru_cache(_CACHED_SELECTIONS)(lambda *_: dict[str, _Selection]())

    def rejection(self, specs: Sequence[ClaimSpec], *, is_forecast: bool) -> str:
        """Why these claims cannot be allocated on any node, if that is plain from their specs."""
        for spec in specs:
            if spec.unsupported and not is_forecast:
                features = ", ".join(spec.unsupported)
                return f"its claim uses {features}, which Berthline does not support"
            for each in (each for request in spec.requests for each in request.alternatives):
                if each.device_class not in self._classes:
                    return f"request {each.name}: device class {each.device_class} does not exist"
            least = sum(min(each.count or 1 for each in r.alternatives) for r in spec.requests)
            if least > MAX_DEVICES_PER_CLAIM:
                return (
                    f"number of requested devices {least} exceeds the claim limit of"
                    f" {MAX_DEVICES_PER_CLAIM}"
                )
        return ""

    def problem_on(
        self, specs: Sequence[ClaimSpec], name: str, node: NodeDevices, *, is_forecast: bool
    ) -> NodeProblem:
        requests: list[Request] = []
        constraints: list[tuple[int, ...]] = []
        selectable, first_note = 0, ""
        for claim, spec in enumerate(specs):
            numbered = list(enumerate(spec.constraints, len(constraints)))
            constraints += (_agreeing(node, each.attribute) for each in spec.constraints)
            for request in spec.requests:
                options = []
                for each in request.alternatives:
                    candidates, count, note = self._candidates(each, name, node, is_forecast)
                    applying = (n for n, c in numbered if _concerns(c.requests, each))
                    options.append(Option(candidates, count, each.admin_access, tuple(applying)))
                    selectable |= candidates
                    first_note = first_note or note
                requests.append(Request(claim, tuple(options)))
        # An unsupported device may allow several allocations, so it never counts as taken.
        selectable &= ~node.unsupported
        problem = Problem(tuple(requests), tuple(constraints))
        return NodeProblem(problem, selectable, first_note or node.invalid_pool)

    def allocations(
        self, specs: Sequence[ClaimSpec], node: NodeDevices, choices: Sequence[Choice]
    ) -> Iterator[Allocation]:
        """What to write to each claim for the choices that a search has made."""
        remaining = iter(choices)
        for spec in specs:
            chosen = [
                (request.alternatives[choice.option], list(node.among(choice.devices)))
                for request, choice in zip(spec.requests, remaining, strict=False)
            ]
            results = tuple(
                AllocatedDevice(each.name, *device.id, each.admin_access, each.tolerations)
                for each, devices in chosen
                for device in devices
            )
            yield Allocation(
                results,
                self._config(spec, [each for each, _ in chosen]),
                _node_selector([device for _, devices in chosen for device in devices]),
            )

    def _candidates(
        self, request: ExactRequest, name: str, node: NodeDevices, is_forecast: bool
    ) -> tuple[int, int, str]:
        """The devices that a request may have, how many it needs, and a note for `NodeProblem`."""
        selection = self._selection(request, name, node)
        selected, note = selection.devices, selection.error
        if not is_forecast and (passed_over := selected & node.unsupported):
            features = ", ".join(next(node.among(passed_over)).device.unsupported)
            note = note or f"devices that use {features} are passed over, as Berthline lacks that"
            selected ^= passed_over
        candidates = selected
        for device in node.among(selected & node.tainted):
            if key := _untolerated(device, request):
                candidates ^= node.bits[device.id]
                note = note or f"a device has the taint {key}, which it does not tolerate"
        if request.count is None and node.incomplete_pool:
            pool = f"resource pool {node.incomplete_pool} is currently being updated"
            candidates, note = 0, f"asks for all devices, but {pool}"
        elif request.count is None and node.invalid_pool:
            candidates, note = 0, f"asks for all devices, but {node.invalid_pool}"
        count = request.count or selected.bit_count() or 1
        return candidates, count, note and f"request {request.name}: {note}"

    def _selection(self, request: ExactRequest, name: str, node: NodeDevices) -> _Selection:
        by_node = self._selections(request.device_class, request.selectors)
        if (known := by_node.get(name)) and known.node is node:
            return known
        of_class = self._classes[request.device_class].selectors
        devices, first_error = 0, ""
        for number, each in enumerate(node.devices):
            accepted, error = select(of_class, each.id[0], each.device)
            if accepted:
                accepted, error = select(request.selectors, each.id[0], each.device)
            elif error:
                error = f"class {request.device_class}: {error}"
            devices |= accepted << number
            first_error = first_error or error
        selection = by_node[name] = _Selection(node, devices, first_error)
        return selection

    def _config(self, spec: ClaimSpec, chosen: list[ExactRequest]) -> tuple[DeviceConfig, ...]:
        by_class: dict[str, list[str]] = {}
        for each in chosen:
            by_class.setdefault(each.device_class, []).append(each.name)
        from_classes = (
            replace(config, requests=tuple(names), source="FromClass")
            for name, names in by_class.items()
            for config in self._classes[name].config
        )
        from_claim = (
            config
            for config in spec.config
            if not config.requests or any(_concerns(config.requests, each) for each in chosen)
        )
        return *from_classes, *from_claim


def charges(problem: Problem, node: NodeDevices, choices: Sequence[Choice]) -> Resources:
    """What the chosen devices are charged as. Admin access takes no device, and so is free."""
    amounts: dict[str, int] = {}
    for request, choice in zip(problem.requests, choices, strict=True):
        if not request.options[choice.option].admin_access:
            for device in node.among(choice.devices):
                amounts[device.resources[0]] = amounts.get(device.resources[0], 0) + 1
    return amounts


def _concerns(names: tuple[str, ...], request: ExactRequest) -> bool:
    """Whether the `requests` of a constraint or a configuration include this one."""
    return not names or request.name in names or request.name.partition("/")[0] in names


def _agreeing(node: NodeDevices, attribute: str) -> tuple[int, ...]:
    by_value: dict[Attribute, int] = {}
    for number, each in enumerate(node.devices):
        for key, value in each.device.attributes:
            if key == attribute:
                by_value[value] = by_value.get(value, 0) | 1 << number
    return tuple(by_value.values())


def _untolerated(device: Published, request: ExactRequest) -> str:
    """The key of a taint that keeps the request off the device. The rules are those for nodes."""
    tolerations = tuple(
        Toleration(t.key, t.operator, t.value, t.effect) for t in request.tolerations
    )
    taints = (Taint(each.key, each.value, each.effect) for each in device.taints)
    return next((taint.key for taint in taints if not tolerates(tolerations, taint)), "")


def _node_selector(devices: list[Published]) -> tuple[NodeTerm, ...] | None:
    if node := next((each.slice.node for each in devices if each.slice.node), ""):
        return (NodeTerm(names=(Requirement("metadata.name", "In", (node,)),)),)
    terms = [term for each in devices for term in each.slice.node_selector or ()]
    labels = dict.fromkeys(each for term in terms for each in term.labels)
    names = dict.fromkeys(each for term in terms for each in term.names)
    return (NodeTerm(tuple(labels), tuple(names)),) if terms else None
