"""A gang is decided whole or not at all, so two gangs never hold half each."""

from collections import Counter

from msgspec.structs import replace

from scheduler.core.decisions import Announce
from scheduler.core.objects.pod import TaskGroup
from scheduler.core.policies import placeholders
from scheduler.core.policies.packing import pack
from scheduler.core.resources import add, total
from scheduler.core.rows import GangState, TaskState
from scheduler.core.seating import Seating
from scheduler.core.state import State
from scheduler.core.task import Application, Gang, Task
from scheduler.core.waiting import waits
from scheduler.core.waiting.backlog import ANY_CHANGE, Blocked, Cohort


def decide(state: State, cohort: Cohort, seating: Seating) -> dict[Task, str] | Blocked:
    app, gang = cohort.head.app, cohort.gang
    assert gang
    state.journal.applications.add(app.key)
    if gang.deadline is not None and gang.deadline <= state.now:
        _time_out(state, app, gang, cohort)
        return {}
    outcome = _try_whole(state, cohort, gang, seating)
    if isinstance(outcome, Blocked):
        times = [at for at in (outcome.until, gang.deadline) if at is not None]
        return replace(outcome, until=min(times, default=None))
    # Pods of our own that are only being let through the gate come back to be decided again.
    if not all(task.gated and state.is_ours(task.pod) for task in outcome):
        gang.state, gang.deadline = GangState.STARTED, state.now + gang.spec.timeout
    return outcome


def _try_whole(
    state: State, cohort: Cohort, gang: Gang, seating: Seating
) -> dict[Task, str] | Blocked:
    app = cohort.head.app
    roster, absent = _muster(cohort, gang)
    complete = len(roster) == gang.size
    gang.state, gang.fitting = GangState.WAITING if complete else GangState.GATHERING, 0
    cohort.roster, cohort.missing = [], {}
    short = waits.for_gang(
        "short of members", f"{len(roster)} of {gang.size} members of its gang exist"
    )
    if gang.started:
        return Blocked(short, frozenset({ANY_CHANGE}))  # Some are on their way through the gate.
    if not complete and not gang.spec.groups:
        return Blocked(short)
    if refused := next((task for task in roster if task.not_before > state.now), None):
        return Blocked(waits.refused(refused.refusal), until=refused.not_before)

    missing: dict[str, int] = {}
    for group, count in absent:
        add(missing, group.requests, count)
    cohort.roster, cohort.missing = roster, missing
    over = seating.check_limits(app, total([missing, *(task.cost for task in roster)]), "its gang")
    packing = pack(state, roster, seating)
    gang.fitting = len(packing.places)
    if complete and not over and not packing.blocked:
        return packing.places

    expecting = not complete and not over
    fits_in_part = gang.fitting and (gang.refusal or not expecting)
    if gang.spec.groups and fits_in_part and gang.deadline is None:
        gang.deadline = state.now + gang.spec.timeout
    if expecting:
        placeholders.order(state, cohort, absent)
        if gang.refusal:
            short = waits.for_gang("placeholders refused", gang.refusal, needs_a_person=True)
        return Blocked(short, packing.topics, until=gang.order_at)
    blocked = over or packing.blocked
    assert blocked
    wait = blocked.wait
    if wait.state is TaskState.UNSCHEDULABLE:
        wait = waits.no_node(wait.reasons, f"{gang.fitting} of {gang.size} members of its gang fit")
    return seating.explain(replace(blocked, wait=wait, topics=blocked.topics | packing.topics))


def _muster(cohort: Cohort, gang: Gang) -> tuple[list[Task], list[tuple[TaskGroup, int]]]:
    """The members that would start, real pods before placeholders, and how many are absent."""
    if not gang.spec.groups:
        return list(cohort.tasks.islice(stop=gang.size)), []
    vacancies = Counter({group.name: group.members for group in gang.spec.groups})
    roster = []
    for task in sorted(cohort.tasks, key=lambda task: task.pod.placeholder):
        if vacancies[task.pod.task_group]:
            vacancies[task.pod.task_group] -= 1
            roster.append(task)
    return roster, [(group, n) for group in gang.spec.groups if (n := vacancies[group.name])]


def _time_out(state: State, app: Application, gang: Gang, cohort: Cohort) -> None:
    gang.state = GangState.FAILED if gang.spec.hard else GangState.DISSOLVED
    gang.deadline = None
    outcome = "its pods fail" if gang.spec.hard else "its pods are now placed one by one"
    message = f"The gang did not fit whole within {gang.spec.timeout:g} s, so {outcome}"
    state.decisions.append(Announce(cohort.head.pod, "GangTimedOut", message, warning=True))
    placeholders.clear_away(state, app)
