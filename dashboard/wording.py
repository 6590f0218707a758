"""Resources, durations, states and causes, as the pages word them."""

from datetime import timedelta

from django.utils import timezone
from django.utils.dateformat import format as date_format
from django.utils.text import capfirst

from scheduler.core.api.quantity import show
from scheduler.core.api.resources import CPU, MEMORY, PODS, Resources, in_order
from scheduler.core.api.rows import DRIVERS_CAUSE, PAUSED, Cause, CauseKind, GangState, TaskState
from scheduler.models import Application, Task

_GPU = "nvidia.com/gpu"
_LABELS = {CPU: "CPU", MEMORY: "Memory", PODS: "Pods", _GPU: "GPU"}
_NOUNS = {PODS: "pod", _GPU: "GPU"}
# Headings for those of the scheduler's cause labels that are not clear by themselves.
_WAIT_REASONS = {
    "bad PodGroup": "Its PodGroup cannot be read",
    "behind others": "Other pods are ahead in line",
    "kind not watched": "The kind of object that declares its gang cannot be watched",
    "making room": "Evicted pods are still terminating",
    "no PodGroup": "The object that declares its gang does not exist",
    "replacing": "Placeholders are still terminating",
    "reserved": "Room is reserved for another pod",
    "refused": "The API server refused to start it",
    "short of members": "Its gang does not have all its members yet",
}
_MEANINGS: dict[str, str] = {
    TaskState.GATED: "Another controller's scheduling gate holds it. It uses no quota.",
    TaskState.PENDING: "It is waiting for its turn, or for something other than a node.",
    TaskState.SKIPPED: "A limit or a pause holds it back, or no queue accepts it.",
    TaskState.UNSCHEDULABLE: "It is within its limits, but the nodes cannot take it.",
    TaskState.ASSUMED: "It has been given a node, and its binding is under way.",
    TaskState.ADMITTED: "It is charged to its queue, and waits for its own scheduler to place it.",
    TaskState.BOUND: "It has a node, and is charged to its queue.",
    TaskState.FINISHED: "It has ended or been deleted, and holds nothing.",
}


def label(resource: str) -> str:
    return _LABELS.get(resource, resource)


def count_of(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def amount(resource: str, quantity: int) -> str:
    """An amount that says what it is of: `2 cores`, `32 GiB`, `8 GPUs`."""
    if resource in _NOUNS:
        return count_of(quantity, _NOUNS[resource])
    shown = show(resource, quantity)
    return shown if resource in (CPU, MEMORY) else f"{shown} {resource}"


def every_amount(resources: Resources) -> str:
    return " · ".join(amount(name, resources[name]) for name in in_order(resources))


def amounts(resources: Resources) -> str:
    """The count of pods is left out, unless it is all there is."""
    return every_amount({name: n for name, n in resources.items() if name != PODS} or resources)


def duration(span: timedelta) -> str:
    seconds = max(int(span.total_seconds()), 0)
    minutes, hours = seconds // 60, seconds // 3600
    if hours >= 24:
        return f"{hours // 24} d {hours % 24} h"
    if hours:
        return f"{hours} h {minutes % 60} min"
    return f"{minutes} min" if minutes else f"{seconds} s"


def gang(application: Application) -> str:
    size = application.gang_size
    match GangState(application.gang_state):
        case GangState.GATHERING:
            return f"{application.gang_members} of {size} members exist"
        case GangState.WAITING:
            return f"{application.gang_fitting} of {size} members fit"
        case GangState.STARTED:
            succeeded = application.gang_succeeded
            return f"Started as a gang of {size}" + (
                f"; {succeeded} succeeded" if succeeded else ""
            )
        case GangState.BROKEN:
            return f"Under its size of {size}"
        case GangState.DISSOLVED:
            return "Timed out; members are placed one by one"
        case GangState.FAILED:
            return "Timed out and failed"


def recovery(application: Application) -> str:
    """What becomes of the other members of a broken gang."""
    if not (deadline := application.gang_deadline):
        return "No time is set for evicting its other members."
    when = f"{date_format(deadline, 'j M Y, H:i:s')} UTC"
    if (left := deadline - timezone.now()) > timedelta():
        return f"Unless it is mended, the rest will be evicted in {duration(left)}, at {when}."
    return (
        f"The rest have been due for eviction since {when}. "
        "A disruption budget or the queue's preemption policy can prevent that."
    )


def words(value: str) -> str:
    """The caption of a state or a rule: `broken_gang` is `Broken gang`."""
    return capfirst(value.replace("_", " "))


def limit(cause: Cause) -> str:
    """The heading for the limit that holds back a group of skipped pods."""
    resource = f"{label(cause.resource)} " if cause.resource else ""
    match cause.kind:
        case CauseKind.QUEUE if resource:
            return f"{resource}quota of {cause.queue}"
        case CauseKind.USER | CauseKind.GROUP:
            return f"{resource}limit of {cause.kind} {cause.subject} in {cause.queue}"
        case CauseKind.APPLICATIONS:
            whose = f"{cause.subject} in " if cause.subject else ""
            return f"Application limit of {whose}{cause.queue}"
        case CauseKind.PLACEMENT:
            return "No queue accepts them" + (
                f" (they ask for {cause.queue})" if cause.queue else ""
            )
        case CauseKind.OTHER if cause.subject == PAUSED:
            return f"{cause.queue} is paused"
        case CauseKind.OTHER if cause.subject == DRIVERS_CAUSE:
            return f"Spark drivers' share of {resource}in {cause.queue}"
        case _:
            return ": ".join(filter(None, (cause.queue, cause.subject))) or "Another cause"


def wait_reason(subject: str) -> str:
    """The heading for a pod that waits for something other than a limit or a node."""
    return _WAIT_REASONS.get(subject) or subject[:1].upper() + subject[1:]


def meaning(state: str) -> str:
    return _MEANINGS[state]


def without_uid(message: str, uid: str) -> str:
    """Removes the prefix of a pod's message that only repeats its UID."""
    return message.rpartition(f"'{uid}': ")[2]


def why(task: Task) -> str:
    return without_uid(task.message, task.uid) or meaning(task.state)
