import json
from urllib.parse import urlencode

import pytest
import yaml

from scheduler.services import revisions
from tests.support.dry_runs import TEAMS, two_teams
from tests.support.web.api_client import client_of

TRAIN = "queues/root.ml.train/"
MANIFEST = """
kind: Pod
metadata: {name: big, labels: {queue: root.ads}}
spec: {containers: [{name: main, resources: {limits: {cpu: 2}}}]}
"""


@pytest.fixture
def running(transactional_db):
    with two_teams():
        yield
    assert revisions.current().number == 1


def tried(path, **sample):
    return f"{path}?{urlencode({'dry_run': 'true', **sample})}"


def numbers(answer):
    assert (answer.status_code, answer["ETag"]) == (200, '"1"'), answer.content
    return [answer.json()[key] for key in ("would_start", "would_evict", "over_quota")]


def test_each_write_can_be_tried(running, api):
    assert numbers(api.patch(tried(TRAIN), {"max": {"cpu": 4}})) == [1, 0, []]
    assert numbers(api.upload(TEAMS.replace(b"vcore: 3", b"vcore: 6"), tried("config/"))) == [
        2,
        0,
        [],
    ]
    added = api.post(tried("queues/"), {"path": "root.web"})
    assert (numbers(added), added.json()["diff"]) == ([0, 0, []], "root.web: added\n")
    assert api.delete(tried("queues/root.ads/")).json()["diff"].startswith("root.ads: removed\n")
    assert api.post(tried("config/revisions/1/restore/")).json()["diff"] == ""

    cut = api.patch(tried(TRAIN), {"max": {"cpu": 1}})
    assert numbers(cut) == [0, 2, ["root.ml.train"]]
    found = cut.json()
    assert found["excess"] == {"root.ml.train": {"cpu": 2}}
    assert found["queues"]["root.ml.train"]["would_evict"] == len(found["evictions"]) == 2
    assert (found["diff"], len(found["warnings"])) == ("root.ml.train: max cpu: 3 → 1\n", 2)


def test_a_sample_pod_lands_under_the_file_that_is_tried(running, api):
    onboarding = TEAMS.replace(
        b"- preemption",
        b"- placementrules: [{name: tag, value: namespace, create: true, filter: {groups: [ops]}},"
        b" {name: provided}]\n    preemption",
    )

    def landing(**sample):
        found = api.upload(onboarding, tried("config/", **sample)).json()["landing"]
        return found["queue"], found["user"], found["node"], found["requests"].get("cpu")

    who = {"sample_user": "ana", "sample_groups": "staff,ops"}
    assert landing(sample_namespace="vision", sample_requests="cpu=1500m", **who) == (
        "root.vision",
        "ana",
        "n1",
        1.5,
    )
    assert landing(sample=MANIFEST) == ("root.ads", "nobody", "", 2)


def test_a_sample_job_lands_as_its_first_pod_that_waits(running, api):
    template = yaml.safe_load(MANIFEST)
    spec = {"parallelism": 3, "template": template}
    job = json.dumps({"kind": "Job", "metadata": {"name": "sweep"}, "spec": spec})
    landing = api.upload(TEAMS, tried("config/", sample=job)).json()["landing"]

    assert (landing["name"], landing["queue"], landing["node"]) == ("sweep-0", "root.ads", "")


def test_a_leads_dry_run_tells_nothing_of_other_teams(running):
    lead = client_of("lea", leads="root.ml")
    path = tried(TRAIN, sample_queue="root.ads")
    found = lead.patch(path, {"max": {"cpu": 5}}).json()

    assert (found["would_start"], found["landing"]) == (2, None)
    assert found["warnings"][-1] == "The sample pod would not land in any of your queues."
    assert "ads" not in json.dumps(found)
    assert lead.patch(tried("queues/root.ml/"), {"max": {"cpu": 7}}).status_code == 403


@pytest.mark.parametrize(
    ("query", "field"),
    [
        ("dry_run=", "dry_run"),
        ("dry_run", "dry_run"),
        ("dry_run=maybe", "dry_run"),
        ("dry_run=null", "dry_run"),
        ("dry_run=true&dry_run=false", "dry_run"),
        ("dryrun=true", "dryrun"),
        ("sample_user=ana", "dry_run"),
        ("dry_run=true&sample_requests=memory=10Gb", "sample_requests"),
        ("dry_run=true&sample_user=a%00", "sample_user"),
        ("dry_run=true&sample={}&sample_user=ana", "sample"),
        ("dry_run=true&sample={kind: Job}", "sample"),
        ("dry_run=true&sample={spec: {containers: 7}}", "sample"),
        ("dry_run=true&sample=words", "sample"),
        ("dry_run=true&sample=a: !!bool maybe", "sample"),
        ("dry_run=true&sample=a: !!timestamp soon", "sample"),
        pytest.param("dry_run=true&sample=a: " + "1:" * 200 + "1.0", "sample", id="base 60"),
        pytest.param("dry_run=true&sample=" + "[" * 30_000, "sample", id="deep"),
    ],
)
def test_bad_input_is_never_a_write(api, query, field):
    answer = api.upload(TEAMS, f"config/?{query}")

    assert (answer.status_code, list(answer.json())) == (400, [field])
    assert revisions.current().number == 0


def test_with_no_scheduler_a_dry_run_is_unavailable_but_still_validates(api):
    assert api.upload(TEAMS, "config/?dry_run=false").json()["revision"] == 1

    silent = api.patch(tried(TRAIN), {"max": {"cpu": 4}})
    assert (silent.status_code, "No scheduler" in silent.json()["detail"]) == (503, True)
    assert api.patch(tried(TRAIN), {"max": {"cpu": 7}}).status_code == 400
    assert api.upload(TEAMS, tried("config/"), if_match='"0"').status_code == 412
    assert revisions.current().number == 1
