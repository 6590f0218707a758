import pytest
from msgspec.structs import replace

from scheduler.core.api.properties import Policy, inherit

DEFAULTS = Policy(
    fair=False,
    by_priority=True,
    priority_fence=False,
    priority_offset=0,
    preemption_fence=False,
    preemption_disabled=False,
    preemption_delay=30,
    quota_preemption_delay=0,
    reservation_delay=30,
    min_runtime=0,
    preempt_within_queue=False,
    gang_recovery_timeout=900,
    drivers_share=0.5,
    default_runtime=0,
    max_runtime=0,
    half_life=0,
    reclaims_borrowed=False,
)


@pytest.mark.parametrize(
    ("key", "value", "change"),
    [
        ("application.sort.policy", "fair", {"fair": True}),
        ("application.sort.policy", "Fair", {}),
        ("application.sort.policy", "stateaware", {}),
        ("application.sort.priority", "DISABLED", {"by_priority": False}),
        ("gang.recovery.timeout", "0s", {"gang_recovery_timeout": 0}),
        ("application.drivers.share", ".25", {"drivers_share": 0.25}),
        ("application.drivers.share", "1", {"drivers_share": 1}),
        ("application.drivers.share", "1.5", {}),
        ("application.drivers.share", "50%", {}),
        ("priority.policy", "Fence", {"priority_fence": True}),
        ("priority.offset", "-2147483648", {"priority_offset": -(2**31)}),
        ("priority.offset", "2147483648", {}),
        ("priority.offset", "1.5", {}),
        ("preemption.policy", "fence", {"preemption_fence": True}),
        ("preemption.policy", "disabled", {"preemption_disabled": True}),
        ("preemption.delay", "1h30m", {"preemption_delay": 5400}),
        ("preemption.delay", "500ms", {"preemption_delay": 0.5}),
        ("preemption.delay", "1.5m", {"preemption_delay": 90}),
        ("preemption.delay", "0s", {}),
        ("preemption.delay", "-5s", {}),
        ("preemption.delay", "45", {}),
        ("preemption.delay", "9999999h", {}),
        ("quota.preemption.delay", "2s", {"quota_preemption_delay": 2}),
        ("reservation.delay", "0", {"reservation_delay": 0}),
        ("preemption.minruntime", "5m", {"min_runtime": 300}),
        ("preemption.withinqueue", "priority", {"preempt_within_queue": True}),
        ("runtime.default", "1d12h", {"default_runtime": 129_600}),
        ("runtime.default", "1500ms", {}),
        ("runtime.max", "2h", {"default_runtime": 7200, "max_runtime": 7200}),
        ("runtime.max", "30000d", {}),
        ("fairshare.halflife", "7d", {"half_life": 604_800}),
        ("preemption.borrowed", "fairshare", {"reclaims_borrowed": True}),
        ("team", "render", {}),
    ],
)
def test_a_property_sets_its_field_and_a_bad_value_takes_the_default(key, value, change):
    assert Policy.of({key: value}) == replace(DEFAULTS, **change)


@pytest.mark.parametrize(
    ("key", "above", "below"),
    [
        ("preemption.delay", "5s", "5s"),
        ("team", "render", "render"),
        ("priority.policy", "fence", "default"),
        ("priority.offset", "100", "0"),
        ("preemption.policy", "fence", "default"),
        ("preemption.policy", "Disabled", "Disabled"),
    ],
)
def test_what_a_child_inherits(key, above, below):
    assert inherit({key: above}, {}) == {key: below}


def test_a_childs_own_value_wins():
    own = {"preemption.policy": "default", "priority.offset": "7"}
    assert inherit({"preemption.policy": "disabled", "priority.offset": "100"}, own) == own
