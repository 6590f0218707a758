"""What the webhook decides, with no server. A review mutates twice, as when it is re-invoked."""

import json
import re
from copy import deepcopy
from functools import reduce

import msgspec
import pytest

from scheduler.cluster import names
from scheduler.core.api.objects.pod import QUOTA_GATE
from scheduler.webhook import mutation, routing, validation
from scheduler.webhook.request import Caller, Policy, Request
from scheduler.webhook.routing import Route
from tests.support.core import world

CONTROLLER, KUBELET = "controller", "system:node:n1"
POLICY = Policy("berthline", "scheduler", (re.compile(CONTROLLER),), frozenset({"kube-system"}))
MIRROR = {"kubernetes.io/config.mirror": "hash"}
PLACEHOLDER = {names.PLACEHOLDER: "true"}


class RefusedError(Exception):
    pass


def by(user):
    return {names.USER_INFO: Caller(user).identity}


def pod(annotations=None, owner=None, **spec):
    owners = [{"kind": owner, "name": "n1"}] if owner else []
    metadata = {"annotations": annotations or {}, "ownerReferences": owners}
    return {"kind": "Pod", "metadata": metadata, "spec": spec}


def deployment(image, annotations=None, kind="Deployment"):
    return {"kind": kind, "spec": {"template": pod(annotations, containers=[{"image": image}])}}


def review(user, new, old=None, route=Route.SCHEDULER):
    """The object as it would be stored."""
    new = deepcopy(new)

    def request():
        asked = {"uid": "1", "kind": {"kind": new["kind"]}, "userInfo": {"username": user}}
        return msgspec.convert(asked | {"object": new, "oldObject": old}, Request)

    if refusal := routing.refusal(request(), route, POLICY):
        raise RefusedError(refusal)
    for step in mutation.patch(request(), route, POLICY):
        *parents, key = step["path"].split("/")[1:]
        reduce(dict.get, parents, new)[key] = step["value"]
    assert mutation.patch(request(), route, POLICY) == []
    if refusal := validation.refusal(request(), POLICY):
        raise RefusedError(refusal)
    return new


def user_of(stored):
    identity = stored["spec"].get("template", stored)["metadata"]["annotations"]
    return json.loads(identity.get(names.USER_INFO, "{}")).get("user")


def marks(stored):
    gates = [gate["name"] for gate in stored["spec"].get("schedulingGates", ())]
    return user_of(stored), stored["spec"].get("schedulerName"), gates


PODS = {
    "plain": ("ana", pod(), "ana", True, True),
    "a placed daemon": (CONTROLLER, pod(by("ana"), "DaemonSet", nodeName="n1"), "ana", True, False),
    "a DaemonSet's": (CONTROLLER, pod(by("ana"), "DaemonSet"), "ana", True, True),
    "of an unstamped template": (CONTROLLER, pod(owner="Job"), CONTROLLER, True, True),
    "mirror": (KUBELET, pod(MIRROR, "Node", nodeName="n1"), None, False, False),
    "posing as a mirror": ("ana", pod(MIRROR), "ana", True, True),
    "placeholder": ("scheduler", pod(PLACEHOLDER | by("ana")), "ana", False, False),
    "posing as a placeholder": ("ana", pod(PLACEHOLDER), "ana", True, True),
}


@pytest.mark.parametrize(("caller", "given", "user", "routed", "gated"), PODS.values(), ids=PODS)
def test_a_new_pod_is_stamped_and_routed(caller, given, user, routed, gated):
    assert {route: marks(review(caller, given, route=route)) for route in Route} == {
        Route.SCHEDULER: (user, "berthline" if routed else None, []),
        Route.GATE: (user, None, [QUOTA_GATE] if gated else []),
        Route.NONE: (user, None, []),
    }


def test_a_second_invocation_keeps_what_another_webhook_added():
    first = review("ana", pod(), route=Route.GATE)
    first["spec"]["schedulingGates"] = [{"name": "mesh"}]
    first["metadata"]["annotations"] = {"mesh": "on"}
    second = review("ana", first, route=Route.GATE)
    assert marks(second) == ("ana", None, ["mesh", QUOTA_GATE])
    assert second["metadata"]["annotations"]["mesh"] == "on"


@pytest.mark.parametrize("kind", ["Deployment", "DaemonSet"])
@pytest.mark.parametrize(
    ("caller", "image", "annotations", "user"),
    [
        pytest.param("ana", "v1", by("ana"), "ana", id="undo to one's own revision"),
        pytest.param("ben", "v1", by("ana"), "ben", id="undo to another's"),
        pytest.param("ben", "v1", {}, "ben", id="undo to one from before the webhook"),
        pytest.param("ben", "v2", by("eve") | {"restartedAt": "now"}, "ben", id="restart"),
        pytest.param("ben", "v2", by("eve"), "eve", id="scale"),
        pytest.param("ben", "v2", {}, "eve", id="replace, unchanged"),
        pytest.param(CONTROLLER, "v1", by("ana"), "ana", id="trusted"),
    ],
)
def test_who_a_template_runs_as_after_an_update(kind, caller, image, annotations, user):
    old = deployment("v2", by("eve"), kind)
    assert user_of(review(caller, deployment(image, annotations, kind), old)) == user


@pytest.mark.parametrize(
    ("new", "old", "cause"),
    [
        (deployment("v2", by("ana")), deployment("v2", by("eve")), "does not match ben"),
        (pod(MIRROR | by("ana")), None, "does not match ben"),
        (pod(MIRROR, nodeName="n1"), None, "spec.nodeName"),
        (pod(owner="DaemonSet", nodeName="n1"), None, "spec.nodeName"),
        (pod(PLACEHOLDER | by("ana")), None, "does not match ben"),
        (pod(PLACEHOLDER | {names.ADMISSION: "{}"}), None, "Only the scheduler"),
        (pod(owner="DaemonSet"), None, "owner"),
        (pod(MIRROR, "Node"), None, "owner"),
        (pod(by("ben"), "DaemonSet"), pod(by("ben")), "owner"),
    ],
)
def test_a_disguise_is_refused(new, old, cause):
    with pytest.raises(RefusedError, match=cause):
        review("ben", new, old)


@pytest.mark.parametrize("key", [names.ADMISSION, names.DEMAND_OF])
def test_only_the_scheduler_writes_its_annotations(key):
    plain, marked = pod(by("ben")), pod(by("ben") | {key: "x"})
    for new, old in [(marked, None), (marked, plain), (plain, marked)]:
        assert review("scheduler", new, old) == new
        for caller in ("ben", CONTROLLER):
            with pytest.raises(RefusedError, match=f"Only the scheduler .* {key}"):
                review(caller, new, old)
    with pytest.raises(RefusedError, match=key):
        review("ben", deployment("v1", {key: "x"}))


@pytest.mark.parametrize("route", Route)
def test_a_demand_placeholder_gets_no_gate_that_would_hide_it_from_autoscalers(route):
    placeholder = pod({names.DEMAND_OF: "uid-1"}, "Pod", schedulerName="berthline")
    assert review("scheduler", placeholder, route=route) == placeholder


def test_the_job_controller_may_release_a_pod_that_is_being_evicted():
    old = pod(by("ana"), "Job")
    old["metadata"]["labels"] = {"berthline/evicting": "uid-1"}
    new = deepcopy(old)
    old["metadata"]["finalizers"] = ["batch.kubernetes.io/job-tracking"]
    assert review(CONTROLLER, new, old) == new


def test_a_pod_groups_member_is_given_no_id_and_keeps_its_operators_scheduler():
    in_group = by("ana") | {names.VOLCANO_GROUP: "ring"}
    stored = review(CONTROLLER, pod(in_group, schedulerName="volcano"))
    assert stored["metadata"] == pod(in_group)["metadata"]
    assert marks(stored) == ("ana", "volcano", [QUOTA_GATE])


def test_a_template_that_already_names_a_node_can_still_be_changed():
    old, new = deployment("v1", by("ana")), deployment("v2", by("ana"))
    for each in (old, new):
        each["spec"]["template"]["spec"]["nodeName"] = "n1"
    assert user_of(review("ben", new, old)) == "ben"


def test_anyone_may_edit_or_orphan_a_daemon_sets_pod():
    old = pod(by("ana"), "DaemonSet")
    for new in (pod(by("ana") | {"note": "fine"}, "DaemonSet"), pod(by("ana"))):
        assert review("ben", new, old) == new


def test_a_pod_that_poses_as_a_placeholder_is_charged_and_held_like_any():
    limited = world.config(world.queue("a", max=1))
    posers = world.pods("poser", 2, placeholder=True)
    cluster = world.World(limited, world.node("n1"), *posers)
    assert (cluster.states(), cluster.cores("root.a")) == (["bound", "skipped"], 1)
