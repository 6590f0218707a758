"""Brings a queue back under its max after a cut or a resize, where that is enabled."""

from scheduler.core.policies.effort import Effort
from scheduler.core.policies.preemption.cover import gain
from scheduler.core.policies.preemption.evictions import evict, foresee
from scheduler.core.policies.preemption.victims import Unit, Victims, tasks_of
from scheduler.core.quantity import show_all
from scheduler.core.quota.queue import Queue, Standing
from scheduler.core.resources import Resources, add, covers, total
from scheduler.core.rows import EvictionRule
from scheduler.core.state import State
from scheduler.core.task import Task
from scheduler.core.trial import Trial


class QuotaEnforcer:
    def __init__(self, state: State, effort: Effort) -> None:
        self._state = state
        self._effort = effort
        self._over_since: dict[Queue, float] = {}

    def run(self) -> None:
        state = self._state
        if not (due := self._due()):
            return
        doomed: list[tuple[Task, str]] = []
        with Trial(state) as trial:
            foresee(state, trial, self._effort)
            victims = Victims(state, self._effort)
            # Children first: what they must give up anyway may be enough for their parent.
            for queue in sorted(due, key=lambda queue: -len(queue.lineage)):
                why = f"Preempted because {queue.path} is over its max by {show_all(queue.excess)}"
                units = self._choose(queue, victims) if queue.excess else []
                victims.take(units, trial)
                doomed += [(task, why) for task in tasks_of(units)]
        for task, why in doomed:
            evict(state, task, EvictionRule.QUOTA, why, None)

    def _due(self) -> list[Queue]:
        state = self._state
        queues = state.queues.by_path.values() if state.config.quota_preemption else ()
        self._effort.steps += len(queues) // 10
        self._over_since = {
            queue: self._over_since.get(queue, state.now)
            for queue in queues
            if queue.policy.quota_preemption_delay
            and queue.standing is Standing.CONFIGURED
            and queue.excess
        }
        return [
            queue
            for queue, since in self._over_since.items()
            if self._effort.has_come(since + queue.policy.quota_preemption_delay)
        ]

    def _choose(self, queue: Queue, victims: Victims) -> list[Unit]:
        over = queue.excess
        units = victims.units(lambda leaf: queue in leaf.lineage, lambda task: True)
        frees = {unit: total(task.cost for task in unit.tasks) for unit in units}

        def expendability(unit: Unit) -> tuple[int, bool, int, float]:
            resized = any(task.resized for task in unit.tasks)
            relief = gain(over, frees[unit]) / unit.harm.pods
            return unit.harm.priority, resized, unit.harm.opted_out, -relief

        chosen: list[Unit] = []
        with Trial(self._state) as trial:
            # A child is taken below its guarantee only if nothing else will do.
            for sparing in (True, False):
                for unit in sorted(units, key=expendability):
                    if not gain(queue.excess, frees[unit]) or not victims.allow(unit.tasks):
                        continue
                    if not (sparing and _breaks_guarantee(unit, frees[unit], queue)):
                        victims.take([unit], trial)
                        chosen.append(unit)
        freed = total(frees[unit] for unit in chosen)
        enough = {
            resource: min(amount, freed.get(resource, 0)) for resource, amount in over.items()
        }
        needed = []
        for unit in reversed(chosen):
            add(freed, frees[unit], -1)
            if not covers(freed, enough):
                add(freed, frees[unit])
                needed.append(unit)
        return needed


def _breaks_guarantee(unit: Unit, freed: Resources, above: Queue) -> bool:
    return any(
        queue.usage.used.get(resource, 0) - freed[resource] < floor
        for queue in unit.tasks[0].app.queue.apart_from(above)
        for resource, floor in queue.quota.guaranteed.items()
        if resource in freed and resource in above.excess
    )
