"""Refuses what would let a pod run as someone else, outside its quota, or as a daemon."""

import msgspec

from scheduler.cluster import names
from scheduler.core.objects.pod import QUOTA_GATE
from scheduler.webhook.request import Policy, Request


def refusal(request: Request, policy: Policy) -> str | None:
    if request.is_exempt(policy):
        return None
    new, old = request.new, request.old
    # A template that has one by mistake can be mended.
    removable = request.path and new.admission is None
    if new.admission != (old.admission if old else None) and not removable:
        return f"Only the scheduler may write or remove the annotation {names.ADMISSION}."
    # A daemon is never preempted, and may preempt whatever stands in its way.
    claimed = new.daemon_owners - (old.daemon_owners if old else set())
    if claimed and not (request.path or request.is_mirror or request.is_trusted(policy)):
        return f"Only a trusted controller may give a pod a {min(claimed)} as its owner."
    if old and not request.path:
        if QUOTA_GATE in old.gates and QUOTA_GATE not in new.gates:
            return f"Only the scheduler may lift the gate {QUOTA_GATE}."
        if new.identity != old.identity:
            return f"A pod's annotation {names.USER_INFO} cannot be changed."
        return None
    if request.kind.kind == "Binding" and new.identity is not None:
        return f"A binding cannot set the annotation {names.USER_INFO}."
    inherited = old and old.identity == new.identity and not request.rewrites_template
    if not new.identity or inherited or request.is_trusted(policy) or _is_callers(request):
        return None
    return (
        f"The annotation {names.USER_INFO} does not match {request.caller.username} and their "
        "groups. Leave it out, and it is filled in."
    )


class _Claimed(msgspec.Struct, forbid_unknown_fields=True):
    """Strict, for the scheduler also reads these keys in other letter cases."""

    user: str
    groups: frozenset[str] = frozenset()


def _is_callers(request: Request) -> bool:
    try:
        claimed = msgspec.json.decode(request.new.identity or "", type=_Claimed)
    except msgspec.DecodeError:
        return False
    # To leave a group out would be to escape its limit.
    return claimed == _Claimed(request.caller.username, frozenset(request.caller.groups))
