"""Says when pods will be evicted for a waiting pod, or what forbids that.

It plans as the cycle would. If there is no plan, it waives one kind of protection after another
until there is, and names what protects the victims of that plan.
"""

from collections.abc import Iterator, Set
from itertools import islice, takewhile

from scheduler.core.api.explanation import Preemption
from scheduler.core.api.properties import BORROWED, DRIVERS_SHARE
from scheduler.core.api.quantity import show, show_seconds
from scheduler.core.api.resources import Resources, flavor_in, in_order, plain
from scheduler.core.explain import windows
from scheduler.core.explain.explained_pod import ExplainedPod
from scheduler.core.framework.drivers_share import check_drivers_share
from scheduler.core.framework.fit_checker import FitChecker
from scheduler.core.framework.packing import pack
from scheduler.core.policies.preemption import eligibility
from scheduler.core.policies.preemption.budgets import EvictionsLeft
from scheduler.core.policies.preemption.fair_share import FairShare
from scheduler.core.policies.preemption.guarantee import Guarantee
from scheduler.core.policies.preemption.planner import Plan, Planner
from scheduler.core.policies.preemption.victims import Waived, evictable_at
from scheduler.core.policies.step_counter import StepCounter
from scheduler.core.state import waits
from scheduler.core.state.awaited_claims import awaits_claims
from scheduler.core.state.guarantees import entitlements
from scheduler.core.state.state import State
from scheduler.core.state.task import Task

_WAIVERS = (
    Waived.NOTHING,
    Waived.DELAYS,
    Waived.DELAYS | Waived.BUDGETS,
    Waived.DELAYS | Waived.BUDGETS | Waived.SHIELDS,
    Waived.DELAYS | Waived.BUDGETS | Waived.SHIELDS | Waived.GUARANTEES,
)
_MAX_NAMED = 3
_MAX_PLANNED_AHEAD = 100


def explain_preemption(state: State, explained: ExplainedPod) -> Preemption:
    eq_class, task = explained.eq_class, explained.task
    reservation = state.reservations.of(eq_class)
    if reservation and (awaited := reservation.awaited):
        return Preemption(True, f"Room is being made for it: {len(awaited)} pod(s) are leaving.")
    if reservation and awaits_claims(state, reservation):
        return Preemption(True, "Room is being made for it: its victims' claims are being cleared.")
    if reason := _why_it_may_not_preempt(state, explained):
        return _forbidden(reason)
    leaf = task.app.queue
    if not (task.pod.required_node or leaf.policy.preempt_within_queue or leaf.sharing_levels):
        if not _fits_a_guarantee(state, explained.existing):
            return _forbidden(_beyond_its_guarantee(state, explained, frozenset()))
        if _is_used_up_by_pods_ahead(state, explained):
            return _forbidden("the pods ahead of it will use up its queue's guarantee")
    has_no_claim = leaf.sharing_levels and not _fits_a_guarantee(state, explained.existing)
    not_entitled = None
    for waived in _waivers(state):
        with Planner(state, StepCounter(state), waived) as planner:
            members = planner.preemptors(eq_class, task)
            plan = planner.plan(eq_class, members) if members else None
            # What a fair share does not cover says nothing about a guarantee that the pod fits.
            lacks = (
                search.not_entitled
                for rule, search in planner.searches.items()
                if has_no_claim or not isinstance(rule, FairShare)
            )
            not_entitled = next((each for each in lacks if each is not None), None)
        if plan:
            return _describe(state, plan, waived)
        if planner.yielded_to_a_guarantee:
            return _forbidden(
                "it would replace pods that run within the guarantee above it, and borrow room that"
                " another queue is waiting to take back"
            )
    if _waits_only_for_a_reservation(state, explained):
        return _forbidden("there is room for it, but that is reserved for a pod that goes first")
    if has_no_claim and (not_entitled is not None or not planner.searches):
        return _forbidden(f"{leaf.sharing_levels[0].path} has its fair share ({BORROWED.key})")
    if not_entitled is not None:
        return _forbidden(_beyond_its_guarantee(state, explained, not_entitled))
    return _forbidden("evicting the pods that it could take from would not let it start")


def _waits_only_for_a_reservation(state: State, explained: ExplainedPod) -> bool:
    eq_class, members = explained.eq_class, explained.existing
    if not eq_class.blocked or state.quota_tracker.shortfall(explained.app, explained.cost):
        return False
    # Packing finds no node for a gated pod of our own, so it would pass on a full cluster.
    if not all(state.node_cache.fit(each.shape).feasible.any() for each in members):
        return False
    checker = FitChecker(state, eq_class, respects_reservations=False)
    return bool(state.reservations) and not pack(state, members, checker).blocked


def _waivers(state: State) -> Iterator[Waived]:
    """Each plan lists every running pod, so a waiver that changes nothing is left out."""
    has_budgets = next(iter(state.budgets), None) is not None
    return (each for each in _WAIVERS if has_budgets or each != Waived.DELAYS | Waived.BUDGETS)


def _forbidden(
    reason: str, queues: tuple[str, ...] = (), budgets: tuple[str, ...] = ()
) -> Preemption:
    return Preemption(False, f"Nothing is evicted for it: {reason}.", queues, budgets)


def _why_it_may_not_preempt(state: State, explained: ExplainedPod) -> str:
    members, leaf, blocked = explained.existing, explained.app.queue, explained.eq_class.blocked
    if leaf.pause:
        return f"{leaf.pause.queue} is paused"
    if blocked and blocked.wait.is_budget:
        return f"the budget of {blocked.wait.cause.queue} is spent, which eviction never lifts"
    if windows.closed_everywhere(state, explained):
        return "maintenance closes every node that it could use, which eviction never lifts"
    if explained.absent:
        return "its gang is short of members"
    added = _costs(state, [each for each in members if not each.charged])
    limits = [eligibility.unliftable_limit(state, explained.app, cost) for cost in added]
    if all(limits) and (limit := limits[0]):
        return f"a limit of {waits.level_of(limit.key)} holds it that eviction never lifts"
    if not explained.gang and check_drivers_share(state, explained.task):
        return f"the drivers' share ({DRIVERS_SHARE.key}) holds it, which eviction never lifts"
    if explained.obstacles or (blocked and not blocked.needs_resources):
        return "what holds it is not a lack of room or of a queue's resources"
    if eligibility.may_have_rules(state, members):
        return ""
    if not state.queues.config.preemption:
        return "preemption is switched off for the partition"
    if not all(each.pod.may_preempt for each in members):
        return "it has preemptionPolicy: Never"
    return f"{leaf.path} has no guarantee"


def _costs(state: State, members: list[Task]) -> list[Resources]:
    """What the members would cost on each flavor that they could use."""
    flavors = eligibility.flavors_to_try(state, members) or [""]
    return [eligibility.cost_of(state, members, flavor) for flavor in flavors]


def _fits_a_guarantee(state: State, members: list[Task]) -> bool:
    costs = [*_costs(state, members), eligibility.claimed_cost(state, members, None)]
    return any(each.within for cost in costs for each in entitlements(members[0].app.queue, cost))


def _is_used_up_by_pods_ahead(state: State, explained: ExplainedPod) -> bool:
    """Whether too little is left once room is made for nominated pods and like pods before it."""
    eq_class, task = explained.eq_class, explained.task
    with Planner(state, StepCounter(state)) as planner:
        planner.preemptors(eq_class, task)
        ahead = [] if eq_class.gang else takewhile(lambda each: each is not task, eq_class.tasks)
        for each in islice(ahead, _MAX_PLANNED_AHEAD):
            if not planner.plan(eq_class, [each]):
                break
        return not _fits_a_guarantee(state, explained.existing)


def _beyond_its_guarantee(state: State, explained: ExplainedPod, short: Set[str]) -> str:
    leaf, costs = explained.app.queue, _costs(state, explained.existing)
    for wanted, entitlement in (
        (cost, each) for cost in costs for each in entitlements(leaf, cost)
    ):
        for resource in in_order(entitlement.tested(short) & entitlement.beyond):
            queue, who = entitlement.queue, "its gang" if explained.gang else "it"
            return (
                f"{who} asks for {show(resource, wanted[resource])} of {resource}, and"
                f" {queue.path} already holds {show(resource, queue.held(resource))} of its"
                f" guarantee of {show(resource, queue.quota.guaranteed[resource])}"
            )
    # A pod lacks a flavor's resource alone only if a limit on that flavor holds it.
    if lacking := [each for each in in_order(short) if not flavor_in(each)] or in_order(short):
        return f"it is short of {', '.join(lacking)}, of which {leaf.path} has no guarantee"
    asked = explained.task.cost
    if elsewhere := [each for each in sorted(leaf.flavored_guarantees) if plain(each) in asked]:
        return (
            f"{leaf.path} is guaranteed {', '.join(elsewhere)}, and no node that could run it has"
            " such a flavor"
        )
    return f"{leaf.path} has no guarantee of any resource that it asks for"


def _describe(state: State, plan: Plan, waived: Waived) -> Preemption:
    victims = plan.victims
    if Waived.GUARANTEES in waived:
        return _within_their_guarantees(plan)
    if Waived.SHIELDS in waived:
        shields = {
            shield: victim.app.queue.path
            for victim in victims
            if (shield := plan.rule.shield(victim.app.queue, victim.pod.priority))
        }
        named = sorted(shields)[:_MAX_NAMED]
        if named:
            return _forbidden("; ".join(named), tuple(shields[each] for each in named))
    evictions_left = EvictionsLeft(state, StepCounter(state))
    if Waived.BUDGETS in waived and (budgets := evictions_left.exceeded_by(victims)):
        named = budgets[:_MAX_NAMED]
        reason = f"the disruption budget(s) {', '.join(named)} do not allow the evictions it needs"
        return _forbidden(reason, budgets=tuple(named))
    return _when(state, plan)


def _within_their_guarantees(plan: Plan) -> Preemption:
    if not isinstance(plan.rule, Guarantee | FairShare):
        return _forbidden("the pods in its way belong to its own gang")
    guaranteed = {
        queue.path
        for victim in plan.victims
        for queue in victim.app.queue.path_not_shared_with(plan.rule.leaf)
        if queue.quota.guaranteed
    }
    named = tuple(sorted(guaranteed)[:_MAX_NAMED])
    within = f"the guarantee of {', '.join(named)}"
    if isinstance(plan.rule, FairShare):
        within = f"{within} or their queue's fair share" if named else "their queue's fair share"
        within += f", or {plan.rule.taker.path} would then have borrowed more than that queue"
        within += f" ({BORROWED.key})"
    return _forbidden(f"the pods in its way run within {within}", named)


def _when(state: State, plan: Plan) -> Preemption:
    victims = plan.victims
    if not victims:
        return Preemption(True, "It needs no eviction: pods that are leaving free enough for it.")
    last = max(victims, key=evictable_at)
    own_delay = eligibility.may_preempt_from(list(plan.node_by_task))
    queues = sorted({victim.app.queue.path for victim in victims})[:_MAX_NAMED]
    rule = f" for a fair share ({BORROWED.key})" if isinstance(plan.rule, FairShare) else ""
    message = f"Eviction of {len(victims)} pod(s) in {', '.join(queues)}{rule} begins"
    if (seconds := max(own_delay, evictable_at(last)) - state.now) <= 0:
        return Preemption(True, f"{message} now.", tuple(queues))
    message += f" in {show_seconds(seconds)}, {_what_passes(last, own_delay)}."
    return Preemption(True, message, tuple(queues))


def _what_passes(last: Task, own_delay: float) -> str:
    if own_delay >= evictable_at(last):
        return "when this pod has waited for preemption.delay"
    if last.no_eviction_before == evictable_at(last):
        return "because the API server refused the last try"
    return "when they have run for their queue's preemption.minruntime"
