import json
import os
import re
from collections import Counter

import pytest

from scheduler.core.nodes.devices.availability import CANNOT_ALLOCATE
from tests.differential.answers import Answer, berthline_answers, build, kube_scheduler_answers
from tests.differential.devices import random_device_case
from tests.differential.draw import NODES

SEEDS = int(os.environ.get("DIFFERENTIAL_CLAIM_SEEDS") or 2)
# kube-scheduler fails the pod on every node for these. Berthline rules out only a device or a node.
ERRORS = re.compile(
    'running "DynamicResources" filter plugin: .*'
    "(CEL runtime error|is currently being updated|a claim constraint would not be satisfied)"
)


def in_kube_schedulers_words(ours):
    """Berthline adds to one reason what ruled out a device."""
    reasons = Counter()
    for reason, count in ours.reasons.items():
        reasons[CANNOT_ALLOCATE if reason.startswith(CANNOT_ALLOCATE) else reason] += count
    return Answer(ours.feasible, dict(reasons))


def report(case, name, ours, theirs):
    """The pod and its claims, and the slices and allocated claims of a node in dispute."""
    [pod] = (each for each in case if each["metadata"]["name"] == name)
    node = min(ours.feasible ^ theirs.feasible, default=NODES[0])
    wanted = {name, node, *(each["resourceClaimName"] for each in pod["spec"]["resourceClaims"])}
    shown = [
        each
        for each in case
        if each["metadata"]["name"] in wanted
        or (each["kind"] == "ResourceSlice" and each["spec"].get("nodeName", node) == node)
        or f'"pool": "{node}"' in json.dumps(each.get("status"))
    ]
    return "\n".join(
        [
            f"The schedulers disagree about pod {name}.",
            f"Berthline:      {sorted(ours.feasible)} {ours.reasons}",
            f"kube-scheduler: {sorted(theirs.feasible)} {theirs.reasons}",
            *map(json.dumps, shown),
        ]
    )


@pytest.mark.timeout(120 * SEEDS + 180)
@pytest.mark.slow
def test_claims_can_be_allocated_on_the_same_nodes(control_plane, kube, tmp_path, capsys):
    pods = feasible = 0
    refusals, errors, failures = Counter(), Counter(), []
    for seed in range(SEEDS):
        control_plane.wipe()
        build(kube, case := random_device_case(seed))
        ours = berthline_answers(kube)
        for name, theirs in kube_scheduler_answers(control_plane, tmp_path).items():
            if error := ERRORS.search(" ".join(theirs.reasons)):
                errors[error[1]] += 1
                continue
            pods += 1
            feasible += len(theirs.feasible)
            for reason, count in theirs.reasons.items():
                refusals[re.sub(r"^request \S+ ", "", reason)] += count
            if in_kube_schedulers_words(ours[name]) != theirs:
                failures.append(f"Seed {seed}. {report(case, name, ours[name], theirs)}")

    questions = pods * len(NODES)
    with capsys.disabled():
        print(f"\n{questions} questions about {pods} pods, {feasible / questions:.1%} feasible")
        for reason, count in refusals.most_common():
            print(f"{count:8} {reason}")
        print(f"Pods left out, as kube-scheduler fails on them: {dict(errors)}")
        print(f"{len(failures)} disagreements")
    if failures:
        pytest.fail("\n\n".join(failures[:5]), pytrace=False)
    assert feasible >= questions / 8
    assert errors.total() <= pods / 5
    assert {CANNOT_ALLOCATE, "resourceclaim not available on the node"} <= refusals.keys()
