"""Routes a new pod to us, and stamps pods and templates with who really asked for them."""

from collections.abc import Iterator
from enum import StrEnum

from scheduler.cluster import names
from scheduler.core.objects.pod import QUOTA_GATE
from scheduler.webhook.request import Json, Policy, Request

_NO_SCHEDULER_CHOSEN = ("", names.DEFAULT_SCHEDULER)


class Route(StrEnum):
    SCHEDULER = "scheduler"
    GATE = "gate"
    NONE = "none"


def patch(request: Request, route: Route, policy: Policy) -> list[Json]:
    """A JSON patch. It is empty for an object that it has already been applied to."""
    if request.is_exempt(policy) or request.is_mirror:
        return []
    return [*_routing(request, route, policy), *_stamp(request, policy)]


def _routing(request: Request, route: Route, policy: Policy) -> Iterator[Json]:
    pod = request.new
    if request.path or request.old:
        return
    if route is Route.SCHEDULER and pod.scheduler_name in _NO_SCHEDULER_CHOSEN:
        yield _add("/spec/schedulerName", policy.scheduler_name)
    # The API server refuses a gate on a pod that names its node.
    if route is Route.GATE and not pod.node and QUOTA_GATE not in pod.gates:
        gates = [{"name": name} for name in (*pod.gates, QUOTA_GATE)]
        yield _add("/spec/schedulingGates", gates)


def _stamp(request: Request, policy: Policy) -> Iterator[Json]:
    new = request.new
    if (identity := _due_identity(request, policy)) and identity != new.identity:
        metadata = "/".join(("", *request.path, "metadata"))
        if not new.has_metadata:
            yield _add(metadata, {})
        yield _add(f"{metadata}/annotations", {**new.annotations, names.USER_INFO: identity})


def _due_identity(request: Request, policy: Policy) -> str | None:
    """One that is given stays as it is, for validation to judge."""
    new, old = request.new, request.old
    # A Deployment whose ReplicaSet we had altered would make another, without end.
    if request.path and request.is_trusted(policy):
        return None
    if request.rewrites_template:
        return request.caller.identity
    if new.identity:
        return None
    # A replace that leaves it out keeps it. Adding one to an old template would start a rollout.
    return old.identity if old else request.caller.identity


def _add(path: str, value: object) -> Json:
    return {"op": "add", "path": path, "value": value}
