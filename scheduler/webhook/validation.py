"""Refuses what would let a pod run as someone else, outside its quota, or as a daemon."""

from scheduler.cluster import names
from scheduler.core.api.objects.pod import QUOTA_GATE
from scheduler.webhook import identity
from scheduler.webhook.request import Pod, Policy, Request

# The scheduler believes what these say: what a pod is charged to, and that autoscalers should see
# it although it has no quota.
_SCHEDULERS_ANNOTATIONS = (names.ADMISSION, names.DEMAND_OF)


def refusal(request: Request, policy: Policy) -> str | None:
    if request.is_exempt(policy):
        return None
    if request.is_pod or request.is_binding:
        return _refusal_of_pod(request, policy)
    return _refusal_of_workload(request, policy)


def _refusal_of_pod(request: Request, policy: Policy) -> str | None:
    new, old = request.pod, Pod(request.old_object)
    for key in _SCHEDULERS_ANNOTATIONS:
        if new.annotations.get(key) != old.annotations.get(key):
            return _annotation_refusal(key)
    # A daemon pod is never preempted and may preempt others, so users must not create one.
    added = new.daemon_owners - old.daemon_owners
    if added and not (request.is_mirror or request.may_make_daemons(policy)):
        return _daemon_owner_refusal(added)
    if request.is_binding:
        # The API server copies a binding's annotations to the pod.
        forged = new.identity is not None
        return f"A binding cannot set the annotation {names.USER_INFO}." if forged else None
    if request.old_object is None:
        return identity.refusal(request, policy)
    if QUOTA_GATE in old.gates and QUOTA_GATE not in new.gates:
        return f"Only the scheduler may remove the scheduling gate {QUOTA_GATE}."
    if new.identity != old.identity:
        return f"A pod's annotation {names.USER_INFO} cannot be changed."
    return None


def _refusal_of_workload(request: Request, policy: Policy) -> str | None:
    for new, old in request.templates():
        # Removing one is allowed, so that a template that has it by mistake can be fixed.
        for key in _SCHEDULERS_ANNOTATIONS:
            if new.annotations.get(key) not in (None, old.annotations.get(key)):
                return _annotation_refusal(key)
        # Kubernetes' own controllers drop a template's owners, but an operator may copy them.
        if request.workload.is_custom and (added := new.daemon_owners - old.daemon_owners):
            return _daemon_owner_refusal(added)
    return identity.refusal(request, policy)


def _annotation_refusal(key: str) -> str:
    return f"Only the scheduler may write or remove the annotation {key}."


def _daemon_owner_refusal(owners: set[str]) -> str:
    return f"Only a trusted controller may give a pod a {min(owners)} as its owner."
