"""Two teams on a simulated cluster, under a real engine that answers previews."""

from contextlib import contextmanager

from scheduler.cluster.simulator import SimulatedCluster
from scheduler.cluster.simulator.manifests import node, pod
from scheduler.core.api.options import Options
from scheduler.engine.clock import system_clock
from scheduler.models import Task
from scheduler.runtime.thread import EngineThread
from scheduler.services import revisions
from tests.support.waiting import until

TEAMS = b"""
# From Git
partitions:
  - preemption: {quotapreemptionenabled: true}
    queues:
      - name: root
        submitacl: "*"
        queues:
          - name: ml
            resources: {max: {vcore: 6}}
            queues:
              - name: train
                resources: {max: {vcore: 3}}
                properties: {quota.preemption.delay: 1h, colour: teal}
          - name: ads
            resources: {max: {vcore: 1}}
            limits: [{users: [zoe], maxapplications: 9}]
            properties: {colour: pink}
"""
SAMPLE_JOB = """
apiVersion: batch/v1
kind: Job
metadata: {name: sweep}
spec:
  parallelism: 3
  template:
    metadata: {labels: {queue: root.ads}}
    spec: {containers: [{name: main, resources: {requests: {cpu: 1}}}]}
"""


@contextmanager
def two_teams():
    """Of five one-core pods in root.ml.train three run, and of two in root.ads, one."""
    revisions.submit(TEAMS, "git")
    cluster = SimulatedCluster(clock := system_clock())
    cluster.create(
        node("n1", "16"),
        *(pod(f"train-{n}", "1", queue="root.ml.train") for n in range(5)),
        *(pod(f"ads-{n}", "1", queue="root.ads") for n in range(2)),
    )
    engine = EngineThread(cluster, clock, Options(), lambda topics: None)
    engine.start()
    try:
        until(lambda: Task.objects.filter(state__in=["bound", "skipped"]).count() == 7)
        yield
    finally:
        engine.stop()
