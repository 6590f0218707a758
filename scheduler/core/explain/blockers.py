"""Finds everything that blocks a pod, by lifting each blocker in a simulation to see the next."""

import heapq
from collections.abc import Iterator
from functools import cached_property, partial
from operator import itemgetter

from msgspec.structs import astuple, replace

from scheduler.core.api.explanation import Blocker, Holder, LimitUsage
from scheduler.core.api.objects.pod import Pod
from scheduler.core.api.resources import flavor_in
from scheduler.core.api.rows import CauseKind, TaskState
from scheduler.core.explain import changes, windows
from scheduler.core.explain.accelerator_holders import NAMED_HOLDERS, accelerator_usage
from scheduler.core.explain.explained_pod import ExplainedPod
from scheduler.core.framework import gate_mode
from scheduler.core.framework.drivers_share import check_drivers_share
from scheduler.core.framework.flavor_limits import check_all_closed, check_gang, usable_flavors
from scheduler.core.framework.simulation import Simulation
from scheduler.core.policies import gangs, recovery
from scheduler.core.state import waits
from scheduler.core.state.awaited_claims import awaits_claims
from scheduler.core.state.equivalence_class import Blocked
from scheduler.core.state.quota import Shortfall
from scheduler.core.state.state import State
from scheduler.core.state.task import Application
from scheduler.core.state.wait import Wait


def blocker(wait: Wait, pod: Pod, limit_usage: LimitUsage | None = None) -> Blocker:
    kind, queue, subject, resource = astuple(wait.cause)
    return Blocker(
        kind, wait.message(pod), queue, subject, resource, limit_usage, dict(wait.reasons)
    )


class BlockerFinder:
    def __init__(self, state: State, explained: ExplainedPod) -> None:
        self._state, self._explained = state, explained

    def blockers(self) -> list[Blocker]:
        explained, pod = self._explained, self._explained.task.pod
        found = [blocker(wait, pod) for wait in self._readiness_waits()]
        if not pod.problem:  # The requests of an unreadable pod are unknown.
            with Simulation(self._state) as simulation:
                found += () if explained.reuses_quota else self._budgets(simulation)
                found += () if explained.reuses_quota else self._limits(simulation)
                found += (blocker(wait, pod) for wait in self._other_admission_waits())
                found += map(self._node_blocker, self._nodes())
                closed = windows.closed_everywhere(self._state, explained)
                if closed and not any(each.subject == closed.cause.subject for each in found):
                    found.append(blocker(closed, pod))
        if reported := self._reported_only():
            causes = [(each.kind, each.queue, each.subject, each.resource) for each in found]
            if astuple(reported.cause) not in causes:
                found.insert(0, blocker(reported, pod))
        if not found and explained.eq_class.blocked and self._reported:
            # In shadow mode, a pod can wait although nothing blocks it.
            return [blocker(self._reported, pod)]
        if (gang := explained.task.gang) and gang.breakage and explained.task.is_member:
            broken = waits.for_gang("broken gang", recovery.outlook(self._state, gang))
            found.append(blocker(broken, pod))
        return [each for index, each in enumerate(found) if each not in found[:index]]

    def _readiness_waits(self) -> Iterator[Wait]:
        state, explained = self._state, self._explained
        yield from explained.obstacles
        if explained.is_paused:
            yield from (
                waits.paused(each.pause) for each in changes.pauses_over(explained.app.queue)
            )
        if explained.gang and explained.absent:
            yield waits.short_of_members(explained.gang, explained.existing)
            yield from filter(None, [gangs.placeholders_refused(explained.gang)])
        yield from (
            waits.refused(t.refusal) for t in explained.existing if t.not_before > state.now
        )

    def _budgets(self, simulation: Simulation) -> Iterator[Blocker]:
        """With a choice of flavors, their budgets block the pod only if all of them are closed."""
        state, explained, task = self._state, self._explained, self._explained.task
        if not (spent := changes.budgets_over(state, explained)):
            return
        has_none_open = check_all_closed(state, task, explained.checker.closed_flavors(task))
        closing = usable_flavors(state, task) if has_none_open else []
        for each in spent:
            if each.resource in explained.cost or flavor_in(each.resource) in filter(None, closing):
                yield blocker(waits.over_budget(each.queue, each.resource), task.pod)
                each.make(state, simulation, 1)

    def _limits(self, simulation: Simulation) -> Iterator[Blocker]:
        state, explained = self._state, self._explained
        app, cost, pod = explained.app, explained.cost, explained.task.pod
        who = "its gang" if explained.gang else "this pod"
        while short := state.quota_tracker.shortfall(app, cost):
            yield blocker(waits.over_limit(short, who=who), pod, self._usage(short))
            changes.make(state, simulation, changes.raise_for(short))
        # With a choice of flavors, a limit blocks the pod only if all of them are closed.
        closed = explained.checker.closed_flavors(explained.task)
        if explained.gang:
            check = partial(explained.checker.check_limits, app, who=who)
            while (over := check_gang(state, explained.existing, check)) and over.shortfall:
                yield blocker(over.wait, pod, self._usage(over.shortfall))
                changes.make(state, simulation, changes.raise_for(over.shortfall))
        elif (over := check_all_closed(state, explained.task, closed)) and over.shortfall:
            for each in (closed[flavor] for flavor in usable_flavors(state, explained.task)):
                assert each.shortfall  # `_budgets` has lifted those that a budget closes.
                yield blocker(each.wait, pod, self._usage(each.shortfall))
            changes.make(state, simulation, changes.raise_for(over.shortfall))
        while reserved := explained.checker.check_limits(app, cost, who):
            yield blocker(reserved.wait, pod)
            short = explained.checker.shortfall(app, cost)
            assert short
            changes.make(state, simulation, changes.raise_for(short))

    def _other_admission_waits(self) -> Iterator[Wait]:
        state, explained = self._state, self._explained
        task = explained.task
        if not task.charged:
            share = check_drivers_share(state, task)
            replacement = gate_mode.check_victims_replacement(state, explained.checker, task)
            yield from (each.wait for each in (share, replacement) if each)

    def _node_blocker(self, wait: Wait) -> Blocker:
        found = blocker(wait, self._explained.task.pod)
        if wait.cause.kind is not CauseKind.NODES:
            return found
        return replace(found, accelerator_usage=accelerator_usage(self._state, self._explained))

    def _nodes(self) -> Iterator[Wait]:
        explained = self._explained
        if gang := explained.gang:
            packing = explained.pack()
            if blocked := packing.blocked:
                yield waits.with_members_that_fit(blocked.wait, gang, len(packing.assignment))
            return
        task, checker = explained.task, explained.checker
        nodes = checker.available_nodes(task) if task.needs_a_node else None
        if isinstance(nodes, Blocked):
            kept = task.gated and gate_mode.check_without_a_node(self._state, checker, task, nodes)
            yield (kept or nodes).wait

    @property
    def _reported(self) -> Wait | None:
        eq_class, task = self._explained.eq_class, self._explained.task
        return eq_class.status.on(task) if eq_class.status else task.wait

    def _reported_only(self) -> Wait | None:
        """The reported reason, if it is one that checking this pod alone would not find."""
        eq_class, reported = self._explained.eq_class, self._reported
        reservation = self._state.reservations.of(eq_class)
        if eq_class.blocked and (
            (reservation and (reservation.awaited or awaits_claims(self._state, reservation)))
            or eq_class.blocked.wait.is_pause
        ):
            return eq_class.blocked.wait
        if eq_class.lacks_nodes and reported and reported.state is not TaskState.UNSCHEDULABLE:
            return reported  # Pods ahead would use up a limit, or its gang is complete without it.
        return None

    def _usage(self, short: Shortfall) -> LimitUsage:
        holders = self._holders(short)
        return LimitUsage(short.resource, short.maximum, short.used, short.wanted, holders)

    def _holders(self, short: Shortfall) -> tuple[Holder, ...]:
        resource, covers = short.resource, short.limit.covers
        amounts = (
            (app.used.get(resource, 0) if resource else 1, app)
            for app in self._running
            if covers(app)
        )
        return tuple(
            Holder(app.namespace, app.name, app.queue.path, app.user, resource, amount)
            for amount, app in heapq.nlargest(NAMED_HOLDERS, amounts, key=itemgetter(0))
            if amount
        )

    @cached_property
    def _running(self) -> list[Application]:
        return [app for app in self._state.pods.applications.values() if app.used]
