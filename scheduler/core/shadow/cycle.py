"""The cycle in shadow mode. It finds the pods that could start, but starts and evicts none."""

from scheduler.core.api.objects.pod import QUOTA_GATE
from scheduler.core.cycle import Cycle
from scheduler.core.policies import gangs
from scheduler.core.shadow.findings import Findings
from scheduler.core.shadow.forecast import Forecast
from scheduler.core.state import waits
from scheduler.core.state.equivalence_class import Blocked, EquivalenceClass
from scheduler.core.state.state import State
from scheduler.core.state.task import Gang, Task

_GATED = Blocked(waits.deferred("our gate", f"a shadow does not lift the gate {QUOTA_GATE}"))


class ShadowCycle(Cycle):
    def __init__(self, state: State, findings: Findings) -> None:
        super().__init__(state)
        self._forecast = Forecast(state, findings)

    def _restore_reservations(self) -> None:
        """A shadow reserves nothing."""

    def _reconcile_gangs(self) -> None:
        gangs.reconcile(self._state, _follow_placeholders)

    def _run_post_filter(self) -> None:
        self._forecast.run(self._blocked_alone)

    def _try(self, eq_class: EquivalenceClass, task: Task) -> Blocked:
        return self._blocked_alone(eq_class) or self._forecast.add(eq_class)

    def _blocked_alone(self, eq_class: EquivalenceClass) -> Blocked | None:
        """What would block the class if no other pods were waiting."""
        task, gang = eq_class.head, eq_class.gang
        if not gang and _has_a_placeholder(task):
            return Blocked(waits.REPLACING, frozenset({task.gang}))
        outcome = self._try_without_starting(eq_class)
        if gang:
            gang.deadline = None  # Whether it times out is for the other scheduler to say.
            self._state.journal.applications.add(task.app.key)
        if isinstance(outcome, Blocked):
            return outcome
        return _GATED if any(each.gated for each in outcome) else None


def _follow_placeholders(state: State, gang: Gang) -> None:
    """Requeue the members that wait for a placeholder, which the other scheduler will delete."""
    state.gang_checks.mark_checked(gang)
    state.scheduling_queue.requeue_on((gang,))


def _has_a_placeholder(task: Task) -> bool:
    if task.pod.placeholder or not (gang := task.gang):
        return False
    return any(each.pod.task_group == task.pod.task_group for each in gang.placeholders.values())
