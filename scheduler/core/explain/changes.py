"""The changes that an operator could make, and how to apply each one in a simulation."""

from collections import Counter
from functools import partial

from msgspec import Struct
from msgspec.structs import replace

from scheduler.core.api.budget import show_hours
from scheduler.core.api.config import LimitSpec, QueueSpec
from scheduler.core.api.explanation import Action, Step
from scheduler.core.api.objects.cluster import Node, Taint
from scheduler.core.api.overlay import Pause
from scheduler.core.api.quantity import counts_bytes, show, to_text
from scheduler.core.api.resources import CPU, Resources, covers, in_order, lacking, plain, total
from scheduler.core.api.rows import CauseKind
from scheduler.core.explain.explained_pod import ExplainedPod
from scheduler.core.framework.budget_limits import spent_budgets
from scheduler.core.framework.simulation import Simulation
from scheduler.core.nodes.tolerations import CORDON
from scheduler.core.state import waits
from scheduler.core.state.queue import Queue
from scheduler.core.state.quota import Shortfall
from scheduler.core.state.state import State
from scheduler.core.state.task import Owner


class Raise(Struct, frozen=True):
    queue: Queue
    owner: Owner | None
    resource: str  # Empty for the number of applications.

    def make(self, state: State, simulation: Simulation, amount: int) -> None:
        simulation.on_undo(partial(self._adopt, state, self.queue.spec))
        self._adopt(state, self._raised(amount))

    @property
    def configured(self) -> int | None:
        """The limit as the queue file has it, without grants. None if there is no such limit."""
        if not (limit := self.queue.limit_for(*self.owner) if self.owner else self.queue.quota):
            return None
        return limit.max.get(self.resource) if self.resource else limit.max_applications or None

    def step(self, amount: int) -> Step:
        queue, resource, new = self.queue, self.resource, (self.configured or 0) + amount
        kind, subject = self.owner or (CauseKind.QUEUE, "")
        level = waits.level_of((queue.path, self.owner))
        if not resource:
            message = f"Raise the limit of {level} by {amount}, to {new} running applications"
            return Step(Action(kind), message, queue.path, subject=subject, count=new)
        by, to = _exact_quantity(resource, amount), _exact_quantity(resource, new)
        message = f"Raise the {resource} limit of {level} by {by}, to {to}"
        if not self.owner and (granted := queue.granted.get(resource)):
            message += f" ({_exact_quantity(resource, new + granted)} with its grants)"
        return Step(Action(kind), message, queue.path, subject=subject, resources={resource: new})

    def _raised(self, amount: int) -> QueueSpec:
        spec = self.queue.spec
        old = (self.queue.limit_for(*self.owner) if self.owner else None) or spec.quota
        most, count = dict(old.max), old.max_applications
        if self.resource:
            most[self.resource] += amount
        else:
            count += amount
        if not self.owner:
            return replace(spec, quota=replace(spec.quota, max=most, max_applications=count))
        # Add a separate entry, because the one that applies now may cover other owners too.
        kind, name = self.owner
        users, groups = ((name,), ()) if kind is CauseKind.USER else ((), (name,))
        return replace(spec, limits=(*spec.limits, LimitSpec(users, groups, most, count)))

    def _adopt(self, state: State, spec: QueueSpec) -> None:
        self.queue.apply_spec(spec, self.queue.properties)
        if self.resource and not self.owner:
            for each in state.queues.below(self.queue):  # Their shares are measured against it.
                each.apply_overlay(each.granted, each.pause)
        state.quota_tracker.limits_changed()


class Resume(Struct, frozen=True):
    queue: Queue
    pause: Pause

    def make(self, state: State, simulation: Simulation, amount: int) -> None:
        above = self.queue.parent.pause if self.queue.parent else None
        for each in state.queues.below(self.queue):
            if each.pause == self.pause:
                simulation.set_attribute(each, "pause", above)

    def step(self, amount: int) -> Step:
        return Step(Action.RESUME, f"Resume queue {self.queue.path}", self.queue.path)


class RaiseBudget(Struct, frozen=True):
    queue: Queue
    resource: str
    hours_spent: float

    def make(self, state: State, simulation: Simulation, amount: int) -> None:
        simulation.on_undo(state.quota_tracker.limits_changed)
        simulation.set_attribute(self.queue, "used_up", self.queue.used_up - {self.resource})
        state.quota_tracker.limits_changed()

    def step(self, amount: int) -> Step:
        budget, path, resource = self.queue.spec.budget, self.queue.path, self.resource
        assert budget
        spent = show_hours(resource, self.hours_spent)
        message = f"Raise the {resource} budget of queue {path} above the {spent} that are spent"
        if budget.allowance(resource):
            message += f", or wait until it is renewed {budget.period.begins}"
        return Step(Action.BUDGET, message, path, subject=resource)


class NodeEdit(Struct, frozen=True):
    node: str

    def make(self, state: State, simulation: Simulation, amount: int) -> None:
        node = state.node_cache.nodes.get(self.node)
        assert node
        simulation.replace_node(self.edited(node, amount))

    def edited(self, node: Node, amount: int) -> Node:
        raise NotImplementedError


class AddResources(NodeEdit, frozen=True):
    resource: str

    def make(self, state: State, simulation: Simulation, amount: int) -> None:
        if state.node_cache.nodes.has_only_devices(self.node, self.resource):
            simulation.take_devices_from_claims(self.node, self.resource, amount)
        else:
            super().make(state, simulation, amount)

    def edited(self, node: Node, amount: int) -> Node:
        return replace(node, allocatable=total([node.allocatable, {self.resource: amount}]))


class Label(NodeEdit, frozen=True):
    key: str
    value: str | None

    def edited(self, node: Node, amount: int) -> Node:
        labels = {**node.labels, self.key: self.value}
        return replace(node, labels={k: v for k, v in labels.items() if v is not None})

    def step(self, amount: int) -> Step:
        message = f"Label node {self.node} with {self.key}={self.value}"
        if self.value is None:
            message = f"Remove the label {self.key} from node {self.node}"
        return Step(Action.LABEL, message, node=self.node, subject=self.key, value=self.value)


class Untaint(NodeEdit, frozen=True):
    taint: Taint

    def edited(self, node: Node, amount: int) -> Node:
        return replace(node, taints=tuple(each for each in node.taints if each != self.taint))

    def step(self, amount: int) -> Step:
        taint = self.taint
        written = f"{taint.key}{taint.value and f'={taint.value}'}:{taint.effect}"
        message = f"Remove the taint {written} from node {self.node}"
        return Step(Action.TAINT, message, node=self.node, subject=taint.key)


class Uncordon(NodeEdit, frozen=True):
    def edited(self, node: Node, amount: int) -> Node:
        return replace(Untaint(self.node, CORDON).edited(node, amount), cordoned=False)

    def step(self, amount: int) -> Step:
        return Step(Action.UNCORDON, f"Uncordon node {self.node}", node=self.node)


Adjustment = Raise | RaiseBudget | Resume | AddResources | Label | Untaint | Uncordon
Change = Counter[Adjustment]  # The amount of each adjustment, or 1 for those that have none.


def make(state: State, simulation: Simulation, change: Change) -> None:
    for adjustment, amount in change.items():
        adjustment.make(state, simulation, amount)


def raise_for(short: Shortfall) -> Change:
    adjustment = Raise(short.limit.queue, short.limit.owner, short.resource)
    return Change({adjustment: short.used + short.wanted - short.maximum})


def pauses_over(leaf: Queue) -> list[Resume]:
    return [
        Resume(queue, queue.pause)
        for queue in leaf.path_to_root
        if queue.pause and queue.pause.queue == queue.path
    ]


def budgets_over(state: State, explained: ExplainedPod) -> list[RaiseBudget]:
    """The spent budgets of the resources that a pod asks for, and of their flavors."""
    spends = state.meters.spends.by_queue
    return [
        RaiseBudget(queue, resource, spends[queue].as_of(state.now).hours_spent(resource))
        for queue, resource in spent_budgets(explained.task)
        if plain(resource) in explained.resources
    ]


def describe(state: State, explained: ExplainedPod, step: Change) -> Step:
    """Describe one step: a single adjustment, or all the resources that one node needs."""
    adjustment, amount = next(iter(step.items()))
    if isinstance(adjustment, AddResources):
        room = added_resources(step)[adjustment.node]
        return _room_step(state, explained, adjustment.node, room)
    return adjustment.step(amount)


def added_resources(change: Change) -> dict[str, dict[str, int]]:
    added: dict[str, dict[str, int]] = {}
    for adjustment, amount in change.items():
        if isinstance(adjustment, AddResources):
            added.setdefault(adjustment.node, {})[adjustment.resource] = amount
    return added


def in_words(amounts: Resources) -> str:
    return ", ".join(
        _exact_quantity(name, amounts[name]) + ("" if name == CPU else f" {name}")
        for name in in_order(amounts)
    )


def _room_step(state: State, explained: ExplainedPod, node: str, room: Resources) -> Step:
    nodes = state.node_cache.nodes
    pods = nodes.occupants[nodes.slots[node]].values()
    message = f"Make room on node {node} for another {in_words(room)}"
    held = nodes.used_on(nodes.slots[node]).items()
    devices = {r: amount for r, amount in held if nodes.has_only_devices(node, r)}
    could_free = total(pod.requests for pod in pods if not pod.daemon) | devices
    needed = [task for task in explained.needed if task.node == node]
    too_small = f"Add capacity: node {node} would need another {in_words(room)}"
    if not covers(could_free, room):
        message = f"{too_small}, which is more than its pods could free"
    elif not covers(lacking(could_free, total(task.room for task in needed)), room):
        is_own_gang = any(task.gang and task.gang is explained.task.gang for task in needed)
        who = "members of this pod's gang run" if is_own_gang else "this pod's driver runs"
        message = f"{too_small}, because {who} there"
    return Step(Action.ROOM, message, node=node, resources=room)


def _exact_quantity(resource: str, amount: int) -> str:
    """`show` rounds bytes, and a limit typed as rounded could fall short."""
    return to_text(resource, amount) if counts_bytes(resource) else show(resource, amount)
