"""The stand-ins for the Job controller and for Spark."""

from scheduler.cluster.simulator.manifests import job, pod
from scheduler.cluster.simulator.spark import SparkApplication
from scheduler.core.api.decisions import Evict
from scheduler.core.api.objects.workloads import Job

PLACED = {"nodeName": "n1", "terminationGracePeriodSeconds": 0}


def names(cluster):
    return [each.name for each in cluster.pods()]


def status(cluster):
    return cluster.manifest("j", Job)["status"]


def submit_spark(cluster, executor):
    driver = pod("driver", **PLACED)
    cluster.spark.submit(SparkApplication("s", driver, executor, executors=2, seconds=10))


def test_a_job_runs_its_completions_within_its_parallelism(cluster, after):
    cluster.create(job(pod("j", lifetime=5, **PLACED), parallelism=2, completions=3))

    after(0)
    assert names(cluster) == ["j-0", "j-1"]
    after(5)
    assert (names(cluster), status(cluster)) == (["j-2"], {"succeeded": 2})
    after(5)
    assert names(cluster) == []
    assert status(cluster) == {
        "succeeded": 3,
        "conditions": [{"type": "Complete", "status": "True"}],
    }


def test_a_failed_index_is_retried_after_a_back_off_up_to_the_limit(cluster, after):
    cluster.create(job(pod("j", **PLACED), 2, completionMode="Indexed", backoffLimit=1))
    after(0)

    cluster.end("j-0-0", "Failed")
    after(9)
    assert names(cluster) == ["j-1-1"]
    after(1)
    assert names(cluster) == ["j-1-1", "j-0-2"]

    cluster.delete("j-0-2")
    after(60)
    assert (names(cluster), status(cluster)["failed"]) == ([], 2)
    assert status(cluster)["conditions"][0]["reason"] == "BackoffLimitExceeded"


def test_an_eviction_costs_a_job_no_retry_and_no_back_off(cluster, after):
    cluster.create(job(pod("j", **PLACED), backoffLimit=0))
    after(0)

    cluster.carry_out([Evict(cluster.pod("j-0"), "for another")])

    after(0)
    assert names(cluster) == ["j-1"]
    assert status(cluster) == {}


def test_deleting_a_job_deletes_its_pods(cluster, after):
    cluster.create(job(pod("j", **PLACED), 2))
    after(0)

    cluster.delete("j", Job)

    after(0)
    assert names(cluster) == []


def test_a_driver_replaces_a_lost_executor_and_finishes_later_for_it(cluster, after):
    submit_spark(cluster, pod("executor", **PLACED))
    after(0)
    assert names(cluster) == ["s-driver"]
    after(1)

    cluster.delete("s-exec-1")
    after(1)
    assert names(cluster) == ["s-driver", "s-exec-2", "s-exec-3"]
    after(9)
    assert cluster.manifest("s-driver")["status"]["phase"] == "Running"

    after(0.5)
    assert (names(cluster), cluster.manifest("s-driver")["status"]["phase"]) == ([], "Succeeded")


def test_a_driver_gets_nowhere_without_executors_and_takes_them_along(cluster, after):
    submit_spark(cluster, pod("executor"))
    after(1)
    after(1000)
    assert names(cluster) == ["s-driver", "s-exec-1", "s-exec-2"]

    cluster.end("s-driver", "Failed")

    after(5)
    assert names(cluster) == []
