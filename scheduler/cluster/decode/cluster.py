"""Nodes, namespaces, priority classes and disruption budgets."""

import re

import msgspec
from msgspec import field

from scheduler.cluster import names
from scheduler.cluster.decode.amounts import amount_or, declared
from scheduler.cluster.decode.problems import (
    Problems,
    UnreadableError,
    checked_name,
    from_json,
    quoted,
)
from scheduler.cluster.decode.selectors import LabelSelector, selector
from scheduler.cluster.decode.submission import allows_preemption
from scheduler.cluster.decode.wire import Json, Metadata, Quantities, Wire
from scheduler.core.api.config import Quota
from scheduler.core.api.objects.cluster import (
    DisruptionBudget,
    Namespace,
    Node,
    PriorityClass,
    Taint,
)
from scheduler.core.api.objects.selectors import Labels
from scheduler.core.api.resources import CPU, MEMORY, Resources


class _Object(Wire, frozen=True):
    metadata: Metadata


class _NodeSpec(Wire, frozen=True):
    taints: tuple[Taint, ...] = ()
    unschedulable: bool = False


class _NodeStatus(Wire, frozen=True):
    allocatable: Quantities = {}
    declared_features: frozenset[str] = frozenset()


class _Node(_Object, frozen=True):
    spec: _NodeSpec = _NodeSpec()
    status: _NodeStatus = field(default_factory=_NodeStatus)


def node(raw: Json) -> Node:
    wire = msgspec.json.decode(raw, type=_Node)
    allocatable = {
        resource: amount
        for resource, quantity in wire.status.allocatable.items()
        if (amount := amount_or(0, resource, quantity))
    }
    metadata, spec = wire.metadata, wire.spec
    return Node(
        metadata.name,
        allocatable,
        metadata.labels,
        spec.taints,
        spec.unschedulable,
        wire.status.declared_features,
    )


def namespace(raw: Json) -> Namespace:
    metadata = msgspec.json.decode(raw, type=_Object).metadata
    annotations = metadata.annotations
    problems = Problems()
    parent_queue = ""
    with problems.reading(names.PARENT_QUEUE):
        parent_queue = checked_name(annotations.get(names.PARENT_QUEUE, ""))
    quota = Quota(
        _maximum(annotations, problems),
        _resources(annotations, names.NAMESPACE_GUARANTEED, problems),
        _max_applications(annotations, problems),
    )
    return Namespace(metadata.name, metadata.labels, parent_queue, quota, str(problems))


def _maximum(annotations: Labels, problems: Problems) -> Resources:
    if annotations.get(names.NAMESPACE_QUOTA):
        return _resources(annotations, names.NAMESPACE_QUOTA, problems)
    amounts: dict[str, int] = {}
    for resource, key in ((CPU, names.NAMESPACE_MAX_CPU), (MEMORY, names.NAMESPACE_MAX_MEMORY)):
        if text := annotations.get(key):
            with problems.reading(key):
                amounts |= declared({resource: text})
    return amounts


def _resources(annotations: Labels, key: str, problems: Problems) -> Resources:
    if text := annotations.get(key):
        with problems.reading(key):
            return declared(from_json(text, Quantities), with_flavors=True)
    return {}


def _max_applications(annotations: Labels, problems: Problems) -> int:
    text = annotations.get(names.NAMESPACE_MAX_APPS, "")
    if re.fullmatch(r"[0-9]{1,9}", text) and int(text):
        return int(text)
    if text:
        problems.append(f"{names.NAMESPACE_MAX_APPS}: {quoted(text)} is not a whole number above 0")
    return 0


def priority_class(raw: Json) -> PriorityClass:
    metadata = msgspec.json.decode(raw, type=_Object).metadata
    return PriorityClass(metadata.name, allows_preemption(metadata.annotations) is not False)


class _BudgetSpec(Wire, frozen=True):
    selector: LabelSelector | None = None
    unhealthy_pod_eviction_policy: str = ""


class _BudgetStatus(Wire, frozen=True):
    observed_generation: int = 0
    disruptions_allowed: int = 0
    current_healthy: int = 0
    desired_healthy: int = 0
    disrupted_pods: dict[str, object] = {}


class _Budget(_Object, frozen=True):
    spec: _BudgetSpec = _BudgetSpec()
    status: _BudgetStatus = field(default_factory=_BudgetStatus)


def budget(raw: Json) -> DisruptionBudget:
    wire = msgspec.json.decode(raw, type=_Budget)
    metadata, spec, status = wire.metadata, wire.spec, wire.status
    try:
        pods = selector(spec.selector)
    except UnreadableError:
        pods = None  # The Eviction API also ignores a budget with an invalid selector.
    is_current = status.observed_generation >= metadata.generation
    is_met = status.current_healthy >= status.desired_healthy > 0
    return DisruptionBudget(
        metadata.namespace,
        metadata.name,
        pods,
        allowed=max(status.disruptions_allowed, 0) if is_current else 0,
        disrupted=frozenset(status.disrupted_pods),
        protects_unready=spec.unhealthy_pod_eviction_policy != "AlwaysAllow" and not is_met,
    )
