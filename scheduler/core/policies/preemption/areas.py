"""The parts of the cluster that one plan is confined to: a flavor, and a domain of topology."""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from scheduler.core.framework.domains import Levels, levels_of, required_refusal
from scheduler.core.framework.node_finder import count_fitting
from scheduler.core.framework.packing import main_members
from scheduler.core.nodes.columns import Mask
from scheduler.core.policies.preemption.units import EvictionUnit
from scheduler.core.state import pricing
from scheduler.core.state.state import State
from scheduler.core.state.task import Task


class Area(Struct, frozen=True):
    flavor: str | None = None  # None is any flavor.
    # A node that stands for the domain around it, and the level of that domain.
    anchor: int | None = None
    level: int = 0
    avoided: frozenset[str] = frozenset()  # Nodes that are reserved for pods that go first.

    def nodes_for(self, state: State, task: Task) -> tuple[Hashable, Mask]:
        """The nodes that the task may take, and a key that is equal whenever they are."""
        node_cache = state.node_cache
        nodes = node_cache.nodes.present & ~node_cache.nodes.only(*self.avoided)
        if self.flavor is not None and pricing.depends_on_flavor(state, task):
            nodes &= node_cache.flavors.mask(self.flavor)
        if refusal := required_refusal(state, task):
            nodes &= ~refusal.nodes
        if self.anchor is not None and (levels := levels_of(state, task)):
            if levels.required is not None:
                nodes &= levels.tree.domain_of(self.anchor, levels.required)
            elif node_cache.accelerators.asked_for(task.shape) or not node_cache.packs:
                nodes &= levels.tree.domain_of(
                    self.anchor, min(self.level, levels.narrowest_first[0])
                )
        return np.packbits(nodes).tobytes(), nodes


def levels_to_choose(state: State, members: list[Task]) -> tuple[list[Task], Levels] | None:
    """The members for which a domain must or should be chosen, with their levels.

    Of several required topologies the narrowest is chosen, and the others lie around it.
    """
    if len(members) < 2 or (members[0].gang and members[0].gang.started):
        return None
    groups: defaultdict[Hashable, list[Task]] = defaultdict(list)
    for task in main_members(state, [t for t in members if t.pod.topology.required] or members):
        groups[task.pod.topology].append(task)
    found = [(tasks, levels) for tasks in groups.values() if (levels := levels_of(state, tasks[0]))]

    def narrowness(levels: Levels) -> int:
        return len(levels.tree.groupings[levels.required or 0].numbers)

    return max(found, key=lambda each: narrowness(each[1]), default=None)


def domains_by_cost(
    state: State,
    area: Area,
    members: list[Task],
    levels: Levels,
    level: int,
    units: list[EvictionUnit],
) -> Iterator[Area]:
    """The domains in which evicting some of `units` might be enough, the likely cheapest first.

    Units are freed from the cheapest up, and a domain costs what it had lost when it had room.
    """
    nodes, column = state.node_cache.nodes, levels.tree.groupings[level].column
    task = _commonest(members)
    wanted = sum(each.shape == task.shape for each in members)
    possible = state.node_cache.fit(task.shape).feasible_ignoring_pods()
    possible &= area.nodes_for(state, task)[1] & levels.tree.labelled(level)
    counts = count_fitting(task, possible, nodes.free)
    room = np.bincount(column, counts)
    free = {resource: nodes.free(resource).astype(float) for resource, _ in task.shape.requests}
    costs = {int(domain): (0, -math.inf, 0) for domain in np.flatnonzero(room >= wanted)}
    work: defaultdict[int, int] = defaultdict(int)
    for unit in units:
        slots = {
            nodes.slots[n]: freed for n, freed in unit.requests_by_node.items() if nodes.get(n)
        }
        touched = set()
        for slot, freed in slots.items():
            if possible[slot] and (domain := int(column[slot])) not in costs:
                for resource in free:
                    free[resource][slot] += freed.get(resource, 0)
                count = max(min(free[r][slot] // amount for r, amount in task.shape.requests), 0)
                room[domain] += count - counts[slot]
                counts[slot] = count
                touched.add(domain)
        for domain in touched:
            work[domain] += unit.victim_cost.work
            if room[domain] >= wanted:
                costs[domain] = unit.victim_cost.opted_out, unit.victim_cost.priority, work[domain]
    for domain in sorted(costs, key=costs.__getitem__):
        yield replace(area, anchor=int(np.argmax((column == domain) & possible)), level=level)


def _commonest(members: list[Task]) -> Task:
    counts = Counter(task.shape for task in members)
    return max(members, key=lambda task: counts[task.shape])
