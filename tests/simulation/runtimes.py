"""Run-time limits and maintenance windows: which pods may start, where, and with what limit."""

import math

from tests.simulation.knowledge import gang_of, is_ours, selects

# A short limit ends within a schedule, and a long one does not.
SHORT, LONG = [4, 4, 10, 20], [6 * 3600, 24 * 3600]
DEFAULT, MAX = "runtime.default", "runtime.max"


def _seconds(limits, pod, key):
    return int((limits.inherited_property(pod, key) or "0s").removesuffix("s"))


def due_limit(limits, pod):
    """The limit that must be written onto the pod as it starts, or zero."""
    if pod.runtime_limit or pod.daemon or pod.placeholder:
        return 0
    return min(filter(None, (_seconds(limits, pod, key) for key in (DEFAULT, MAX))), default=0)


def asks_too_much(limits, pod):
    return 0 < _seconds(limits, pod, MAX) < pod.runtime_limit


def gone_by(pod, limit, start):
    """When a pod with this limit has surely ended, if it starts at that time."""
    return start + limit + pod.grace_period if limit else math.inf


def closing_window(limits, node, pod, limit, now):
    """A window that keeps the pod off the node, if there is one."""
    for window in () if pod.daemon else limits.windows:
        if now < window.until and window.selector.matches(node.labels):
            is_in_lead = now >= window.since - window.lead
            if gone_by(pod, limit, now) > window.since if limit else is_in_lead:
                return window
    return None


def judge_limit(limits, pod, given):
    # A queue that was removed keeps settings that are not known here.
    if limits.has_queue_of(pod):
        assert not asks_too_much(limits, pod), f"{pod.name} starts, and asks for more than {MAX}"
        due = due_limit(limits, pod)
        assert given == due, f"{pod.name} is given the run-time limit {given}, and not {due}"


def judge_windows(stage, known, limits, pod, node, given):
    """An admitted pod may get any node that its affinity allows, once that has been narrowed."""
    limit, runner = pod.runtime_limit or given, pod
    if pod.placeholder:  # It holds its node for a member, so that member's limit counts.
        peers = (each for each in known.pods.values() if gang_of(each) == gang_of(pod))
        runner = next((each for each in peers if not each.placeholder), pod)
        limit = runner.runtime_limit or due_limit(limits, runner)
    if node:
        nodes = [known.nodes[node]]
    else:
        allowed = (each for each in known.nodes.values() if selects(known.narrowed(pod), each))
        nodes = [] if is_ours(pod) else allowed
    for each in nodes:
        window = closing_window(limits, each, runner, limit, stage.clock())
        assert not window, f"{pod.name} may run on {each.name} during its maintenance"
        if any(w.selector.matches(each.labels) and stage.clock() < w.since for w in limits.windows):
            stage.note("start before a window", pod.name)
