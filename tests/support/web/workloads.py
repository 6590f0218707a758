"""Stored rows of the workloads that the tests of the API, the pages and the commands ask about."""

from tests.support.web import rows

GANG_ID = "gang-2d734119-5f0e-4c1a-9d55-0c6f6d2b7a10"


def party(name, workload, **fields):
    kind, owner = workload.split("/")
    return rows.party(name, workload={"kind": kind, "name": owner}, **fields)


def populate():
    """In root.a: a broken gang, a Job of a CronJob, a driver and a bare pod. In root.b: one Job."""
    train = {**rows.of("Job/train"), "job": "train", "application": GANG_ID, "user": "ana"}
    rows.pod("train-0", node="n1", **train)
    rows.pod("train-1", "finished", **train)
    replacement = rows.skipped("train-2", message="queue root.a is full", **train)
    rows.event(replacement, "skipped", "queue root.a is full", seconds=20)
    rows.application(
        GANG_ID,
        **rows.of("Job/train"),
        running=True,
        gang_state="broken",
        gang_size=3,
        gang_succeeded=1,
        gang_deadline=rows.ago(minutes=-12, seconds=-50),
    )
    rows.reservation("train-2", application=GANG_ID, members=2, **rows.of("Job/train"))
    rows.pod("nightly-7-x", **rows.of("CronJob/nightly"), job="nightly-7")
    rows.pod("driver")
    rows.pod("executor", **rows.of("Pod/driver"))
    rows.pod("bare")
    theirs = {"queue": "root.b", "namespace": "rival"}
    rows.pod("secret-0", **theirs, **rows.of("Job/secret"), job="secret")
    rows.eviction(party("train-9", "Job/train"), party("secret-0", "Job/secret", **theirs))
    rows.eviction(party("old-0", "Job/old"), party("train-0", "Job/train"))
