"""A queue's timeline: what runs, what is reserved, and what is expected to start next."""

import math
from collections.abc import Hashable

from scheduler.core.api.estimates import Basis, Stage, Timeline, TimelineEntry
from scheduler.core.api.resources import total
from scheduler.core.estimates.outlook import Outlook, PodFacts

ENTRIES_PER_STAGE = 10
_TOGETHER_SECONDS = 60


def timeline(outlook: Outlook, queue: str) -> Timeline:
    """Running pods come in the order of their ends, and the others in that of their starts."""
    groups: dict[Hashable, list[PodFacts]] = {}
    without_estimate = 0
    for pod in outlook.pods.values():
        if not f"{pod.queue}.".startswith(f"{queue}."):
            continue
        if pod.running_since is None and not pod.reservation and pod.uid not in outlook.starts:
            without_estimate += 1
        else:
            groups.setdefault(pod.reservation or _group_key(outlook, pod), []).append(pod)
    entries = sorted((_entry(outlook, pods) for pods in groups.values()), key=_order)
    by_stage = {stage: [each for each in entries if each.stage is stage] for stage in Stage}
    shown = [each for stage in Stage for each in by_stage[stage][:ENTRIES_PER_STAGE]]
    rest = [each for stage in Stage for each in by_stage[stage][ENTRIES_PER_STAGE:]]
    waiting = [each for each in rest if each.stage is not Stage.RUNNING]
    return Timeline(
        outlook.as_of,
        tuple(shown),
        more_running=sum(each.pods for each in rest if each.stage is Stage.RUNNING),
        more_expected=sum(each.pods for each in waiting if each.start is not None),
        without_estimate=without_estimate + sum(each.pods for each in waiting if not each.start),
    )


def _group_key(outlook: Outlook, pod: PodFacts) -> Hashable:
    start, end = outlook.starts.get(pod.uid), outlook.ends.get(pod.uid)
    minutes = [each and each.moment // _TOGETHER_SECONDS for each in (start, end)]
    return pod.queue, pod.namespace, pod.workload or pod.gang or pod.uid, *minutes


def _entry(outlook: Outlook, pods: list[PodFacts]) -> TimelineEntry:
    first = outlook.pods[pods[0].reservation or pods[0].uid]
    start, end = outlook.starts.get(first.uid), outlook.ends.get(first.uid)
    since: float | None
    if first.running_since is not None:
        stage, decisive = Stage.RUNNING, end
        since = min(pod.running_since or first.running_since for pod in pods)
    else:
        stage, decisive = Stage.RESERVED if first.reservation else Stage.EXPECTED, start
        since = start.moment if start else None
    return TimelineEntry(
        stage,
        first.uid,
        first.namespace,
        first.name,
        first.workload,
        first.queue,
        len(pods),
        total(pod.requests for pod in pods),
        since,
        end.moment if end and since is not None else None,
        decisive.basis if decisive else Basis.UNKNOWN,
    )


def _order(entry: TimelineEntry) -> tuple[float, str, str]:
    moment = entry.end if entry.stage is Stage.RUNNING else entry.start
    return math.inf if moment is None else moment, entry.namespace, entry.name
