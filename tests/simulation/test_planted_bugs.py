"""Each bug is patched into the product, and some seed must then fail for the right reason."""

import math
import re
from collections import Counter
from itertools import count, islice

import pytest
from msgspec.structs import replace

from scheduler.core import cycle
from scheduler.core.api.objects.cluster import DisruptionBudget
from scheduler.core.api.overlay import MaintenanceWindow, Overlay
from scheduler.core.api.properties import Policy
from scheduler.core.api.rows import TaskState
from scheduler.core.cache import binding, pod_events
from scheduler.core.explain import preemption as explanation
from scheduler.core.framework import assign, budget_limits, domains, flavor_limits, narrowing
from scheduler.core.framework.precedence import Precedence
from scheduler.core.nodes.devices.binder import ClaimBinder
from scheduler.core.nodes.devices.choice import Chosen
from scheduler.core.nodes.reserve import PreBindStatus
from scheduler.core.policies import gang_size, placeholders, recovery, reservation_upkeep
from scheduler.core.policies.demand import DemandSignaller
from scheduler.core.policies.preemption import preemptor
from scheduler.core.policies.preemption.guarantee import Guarantee
from scheduler.core.policies.preemption.victims import Victims
from scheduler.core.scheduler import Scheduler
from scheduler.core.state.meters import Meters
from scheduler.core.state.nominations import ForeignNominations
from scheduler.core.state.queue import Queue
from scheduler.core.state.quota import QuotaTracker
from scheduler.core.state.scheduling_queue import SchedulingQueue
from scheduler.core.state.task import Gang
from scheduler.engine.engine import Engine
from scheduler.store.buffer import Latest
from tests.simulation import topology
from tests.simulation.devices import DeviceChecker
from tests.simulation.features import Features
from tests.simulation.referee import Referee
from tests.simulation.schedule import Schedule

MAX_SEEDS = 1000


def returning(value):
    return lambda real, *_, **__: value


def requeue_at_any_update(real, state, task, *update):
    real(state, task, *update)
    if task.state is TaskState.ASSUMED:
        binding._requeue(state, task)


def ignore_a_shrinking_node(real, core, kind, key, seen):
    known = core.state.node_cache.nodes.get(key)
    if not (known and seen and seen.allocatable["cpu"] < known.allocatable["cpu"]):
        real(core, kind, key, seen)


def forget_admissions_at_a_restart(real, core, configured, objects, now):
    kept = [each for each in objects if not getattr(each, "admission", None) or each.node]
    real(core, configured, kept, now)


def never_try_again(real, state, task, why):
    real(state, task, why)
    task.not_before += 1e9


def keep_rows_that_have_gone(real, latest, changes):
    real(latest, {key: row for key, row in changes.items() if row})


def keep_the_pending_total(real, quota_tracker, application, amounts, sign):
    real(quota_tracker, application, amounts, max(sign, 0))


def drop_the_pause(real, queue, granted, pause):
    real(queue, granted, None)


def evict_members_singly(real, victims, gang, members):
    return [victims._single(task) for task in members if task.can_be_evicted]


def shield_any_higher_priority(real, rule, leaf, priority):
    return "a higher priority" if priority > rule.priority else real(rule, leaf, priority)


def blame_a_fence(real, *_, **__):
    return real("root has preemption.policy: fence")


def narrow_to_no_domain(real, state, task, node):
    return real(state, task, "") if node else ()


def forget_the_chosen_devices(real, chosen, pod, state):
    return replace(real(chosen, pod, state), assumed=None)


def bind_with_no_limit(real, state, task):
    task.given_runtime_limit = 0
    real(state, task)


def backfill_at_any_length(real, precedence, state, eq_class, own, gone_by):
    real(precedence, state, eq_class, own, 0)


def backfill_for_an_hour_too_long(real, precedence, state, eq_class, own, gone_by):
    real(precedence, state, eq_class, own, gone_by - 3600)


def allow_any_limit(real, properties):
    return replace(real(properties), max_runtime=0)


def ignore_the_length_of_a_limit(real, window, longest_run):
    return real(window, 0 if longest_run < math.inf else longest_run)


def ignore_the_lead(real, window, longest_run):
    return real(replace(window, lead=0), longest_run)


def forget_the_spend(real, meters, past):
    real(meters, replace(past, spent={}))


QUICK = {
    "limits are ignored": (QuotaTracker, "shortfall", returning(None), "passes"),
    "gangs start singly": (Gang, "holds_back", returning(False), "starts in part"),
    "freed room requeues nobody": (
        SchedulingQueue,
        "requeue_on",
        returning(None),
        "waking everything",
    ),
    "a total drifts": (
        QuotaTracker,
        "adjust_pending",
        keep_the_pending_total,
        "differ from a recount",
    ),
    "a refusal is not heard": (Scheduler, "_refused", returning(None), "stored tasks"),
    "the store misses removals": (Latest, "update", keep_rows_that_have_gone, "stored app"),
    "evictions go unrecorded": (
        pod_events,
        "_record_eviction",
        returning(None),
        "lacks an eviction",
    ),
    "succeeded members do not count": (
        *(gang_size, "_succeeded", returning(Counter())),
        "fits, and never finishes",
    ),
    "an explanation names the wrong exception": (
        *(explanation, "_forbidden", blame_a_fence),
        "but the exceptions are",
    ),
}
RARE = {
    "a refused pod is never tried again": (binding, "refuse", never_try_again, "could start"),
    "a bind in flight is forgotten": (
        pod_events,
        "_update_started",
        requeue_at_any_update,
        "twice",
    ),
    "a node's shrinking is missed": (Scheduler, "_put", ignore_a_shrinking_node, "overbooks"),
    "a new leader forgets admissions": (
        *(Scheduler, "restore", forget_admissions_at_a_restart),
        "passes|stored tasks",
    ),
    "stale news is acted on": (Engine, "_may_cycle", returning(True), "on stale news"),
    "a pause is ignored": (Queue, "apply_overlay", drop_the_pause, "paused queue"),
    "a grant never ends": (Overlay, "at", lambda real, overlay, now: real(overlay, 0), "passes"),
    "guarantees are ignored": (Guarantee, "allows_together", returning(True), "breaks the guar"),
    "a priority shields what is borrowed": (
        *(Guarantee, "shield", shield_any_higher_priority),
        "but evictions would start it",
    ),
    "a broken gang keeps its room": (recovery, "_evict_the_rest", returning(None), "broken for"),
    "drivers have no share": (assign, "check_drivers_share", returning(None), "drivers' share of"),
    "demand is not shown": (DemandSignaller, "run", returning(None), "0 demand placeholders"),
    "budgets are ignored": (DisruptionBudget, "protects", returning(False), "break the budget"),
    "gangs are evicted singly": (
        Victims,
        "_units_of_gang",
        evict_members_singly,
        "evicted in part",
    ),
    "placeholders never time out": (placeholders, "_unneeded", returning([]), "holds its room"),
    "a stuck victim is awaited": (preemptor, "is_overdue", returning(False), "room is kept"),
}

# Each of these begins with the feature that a seed needs. It may end with a check of decisions that
# is switched off, so that the bug must show in the cluster's own objects.
NO_FLAVOR_CLOSES = flavor_limits, "closed_flavors", returning({})
MEMBERS_ARE_FORGOTTEN = domains, "_started_peers", lambda real, *_: iter(())
CONTESTS_GO_UNSEEN = ClaimBinder, "_contested_device", returning("")
BINDS_DO_NOT_WAIT = ClaimBinder, "pre_bind", returning(PreBindStatus(done=True))
WITH_A_FEATURE = {
    "nominations are ignored": (
        *("urgent", (ForeignNominations, "ahead_of", returning([]))),
        "nominated pod's room",
    ),
    "no flavor closes": ("flavors", NO_FLAVOR_CLOSES, "passes"),
    "no flavor closes, unjudged": (
        *("flavors", NO_FLAVOR_CLOSES, "@.* is overbooked in truth"),
        (Referee, "_judge_quota"),
    ),
    "a gated pod may take a closed flavor": (
        *("flavors", (narrowing, "_terms", returning(()))),
        "passes",
    ),
    "a replacement leaves its rack": ("racks", MEMBERS_ARE_FORGOTTEN, "outside its gang's domain"),
    "a replacement leaves its rack, unjudged": (
        *("racks", MEMBERS_ARE_FORGOTTEN, "split in truth"),
        (topology, "judge_start"),
    ),
    "a gated gang may take any rack": (
        *("racks", (narrowing, "_in_domain", narrow_to_no_domain)),
        "may get any of the domains",
    ),
    "a device is free until its write is seen": (
        *("claims", (Chosen, "held_by", forget_the_chosen_devices)),
        "given twice",
    ),
    "another scheduler's allocation is missed": ("claims", CONTESTS_GO_UNSEEN, "another claim has"),
    "another scheduler's allocation is missed, unjudged": (
        *("claims", CONTESTS_GO_UNSEEN, "used twice in truth"),
        (DeviceChecker, "judge_bind"),
    ),
    "a bind does not wait for its claim": ("claims", BINDS_DO_NOT_WAIT, "before its claim"),
    "an idle claim keeps its devices": (
        *("claims", (cycle, "release_idle_claims", returning(None))),
        "holds idle devices",
    ),
    "a pod is bound without its queue's limit": (
        *("time", (binding, "_bind", bind_with_no_limit)),
        "is given the run-time limit 0",
    ),
    "runtime.max is ignored": ("time", (Policy, "of", allow_any_limit), "asks for more than"),
    "any pod backfills": (
        *("time", (Precedence, "__init__", backfill_at_any_length)),
        "may delay it",
    ),
    "a backfill ends too late": (
        *("time", (Precedence, "__init__", backfill_for_an_hour_too_long)),
        r"may delay it by \d",
    ),
    "a pod with no limit is expected to end": (
        *("time", (reservation_upkeep, "latest_start", returning(math.inf))),
        "has no latest start",
    ),
    "a limit may run into a window": (
        *("time", (MaintenanceWindow, "last_start", ignore_the_length_of_a_limit)),
        "during its maintenance",
    ),
    "a window has no lead": (
        *("time", (MaintenanceWindow, "last_start", ignore_the_lead)),
        "during its maintenance",
    ),
    "a gated pod may take a node in maintenance": (
        *("time", (narrowing, "_terms", returning(()))),
        "during its maintenance",
    ),
    "a spent budget holds no pod": (
        *("time", (budget_limits, "_is_exempt", returning(True))),
        "budget of .* is spent",
    ),
    "a new leader forgets the spend": (
        *("time", (Meters, "add_past", forget_the_spend)),
        "budget of .* is spent",
    ),
}


def plant(monkeypatch, owner, name, bug):
    real = getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *args, **named: bug(real, *args, **named))


def first_seed_that_fails(complaint, feature=None):
    """A bug may trip other checks first. It must trip the one that is meant for it, too."""
    seeds = (n for n in count() if not feature or getattr(Features.of_seed(n), feature))
    for seed in islice(seeds, MAX_SEEDS):
        try:
            Schedule(seed).run()
        except AssertionError as failure:
            if re.search(complaint, str(failure)):
                return seed
    return None


@pytest.mark.parametrize(
    "bug", [*QUICK, *(pytest.param(bug, marks=pytest.mark.slow) for bug in RARE)]
)
def test_a_planted_bug_is_found(monkeypatch, bug):
    *patch, complaint = (QUICK | RARE)[bug]
    plant(monkeypatch, *patch)
    seed = first_seed_that_fails(complaint)
    assert seed is not None

    monkeypatch.undo()
    Schedule(seed).run()


@pytest.mark.slow
@pytest.mark.parametrize("bug", WITH_A_FEATURE)
def test_a_planted_bug_that_needs_a_feature_is_found(monkeypatch, bug):
    feature, patch, complaint, *switched_off = WITH_A_FEATURE[bug]
    plant(monkeypatch, *patch)
    for check in switched_off:
        plant(monkeypatch, *check, returning(None))
    seed = first_seed_that_fails(complaint, feature)
    assert seed is not None

    monkeypatch.undo()
    Schedule(seed).run()


def test_overbooking_shows_in_the_cluster_even_if_no_decision_is_judged(monkeypatch):
    plant(monkeypatch, QuotaTracker, "shortfall", returning(None))
    plant(monkeypatch, Referee, "_judge_quota", returning(None))

    assert first_seed_that_fails("overbooked in truth") is not None


@pytest.mark.slow
def test_endless_evictions_show_in_the_cluster_even_if_no_eviction_is_judged(monkeypatch):
    """Every queue seems to be under its guarantee, and every other to be above its own."""
    plant(monkeypatch, Queue, "held", returning(0))
    plant(monkeypatch, Guarantee, "allows_together", returning(True))
    plant(monkeypatch, Referee, "_judge_reclaims", returning(None))

    assert first_seed_that_fails("evictions never end") is not None
