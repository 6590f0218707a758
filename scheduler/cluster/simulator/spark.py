"""A stand-in for what a Spark driver does inside its pod."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial

from scheduler.cluster import names
from scheduler.cluster.simulator.kubelet import Kubelet
from scheduler.cluster.simulator.manifests import Manifest, owner_reference, pod_from
from scheduler.cluster.simulator.server import ApiServer, address_of
from scheduler.core.api.objects.pod import Pod

APP_NAME = "spark-app-name"
ALLOCATION_SECONDS = 1  # How long a driver takes to replace an executor.


@dataclass(frozen=True)
class SparkApplication:
    name: str
    driver: Manifest  # These two are templates of pods.
    executor: Manifest
    executors: int
    seconds: float  # How long the work takes with all executors. With fewer, it takes longer.
    startup_seconds: float = 1  # From when the driver runs until it creates executors.


@dataclass
class _Run:
    application: SparkApplication
    driver: Manifest
    work_left: float  # In seconds of one executor.
    counted_at: float = 0.0
    finish_at: float = math.inf
    executors: dict[str, Pod] = field(default_factory=dict)  # Those that are not terminating.
    serials: Iterator[int] = field(default_factory=lambda: itertools.count(1))


class SparkDrivers:
    """A driver keeps its executors alive, and succeeds once they have done its work.

    If the driver ends for any reason, its executors are deleted and nothing restarts it.
    """

    def __init__(self, server: ApiServer, kubelet: Kubelet) -> None:
        self._server = server
        self._kubelet = kubelet
        self._timeline = server.timeline
        self._runs: dict[str, _Run] = {}  # By the driver's UID.
        server.watch(Pod, self._changed)

    def submit(self, application: SparkApplication) -> Manifest:
        """Create the driver's pod and return it."""
        labels = _labels(application, "driver")
        driver = self._server.create(
            pod_from(application.driver, f"{application.name}-driver", labels)
        )
        work = application.seconds * application.executors
        self._runs[driver["metadata"]["uid"]] = _Run(application, driver, work)
        return driver

    def _changed(self, before: Pod | None, after: Pod | None) -> None:
        if not (pod := after or before):
            return
        has_ended = not after or after.terminating
        if run := self._runs.get(pod.uid):
            if has_ended:
                del self._runs[pod.uid]
                for executor in run.executors.values():
                    self._timeline.after(0, partial(self._kubelet.delete, executor))
            elif pod.running and not (before and before.running):
                delay = run.application.startup_seconds
                self._timeline.after(delay, partial(self._create_executors, pod.uid))
        elif pod.driven_by and pod.controller and (run := self._runs.get(pod.controller.uid)):
            self._executor_changed(run, pod, has_ended)

    def _executor_changed(self, run: _Run, executor: Pod, has_ended: bool) -> None:
        uid, now = run.driver["metadata"]["uid"], self._timeline.now()
        were_running = sum(each.running for each in run.executors.values())
        if not has_ended:
            run.executors[executor.uid] = executor
        elif run.executors.pop(executor.uid, None):
            self._timeline.after(ALLOCATION_SECONDS, partial(self._create_executors, uid))
        running = sum(each.running for each in run.executors.values())
        if running == were_running:
            return
        run.work_left -= were_running * (now - run.counted_at)
        run.counted_at, run.finish_at = now, math.inf
        if running:
            seconds = max(run.work_left, 0) / running
            run.finish_at = now + seconds
            self._timeline.after(seconds, partial(self._finish_if_done, uid))

    def _create_executors(self, driver_uid: str) -> None:
        if not (run := self._runs.get(driver_uid)):
            return
        application = run.application
        for _ in range(application.executors - len(run.executors)):
            serial = next(run.serials)
            executor = pod_from(
                application.executor,
                f"{application.name}-exec-{serial}",
                _labels(application, "executor") | {"spark-exec-id": str(serial)},
                ownerReferences=[owner_reference(run.driver)],
            )
            self._server.create(executor)

    def _finish_if_done(self, driver_uid: str) -> None:
        run = self._runs.get(driver_uid)
        if run and run.finish_at <= self._timeline.now():
            driver = self._server.get(Pod, address_of(run.driver))
            assert driver
            self._kubelet.finish(driver.object)


def _labels(application: SparkApplication, role: str) -> dict[str, str]:
    name = application.name
    return {names.SPARK_APP_ID: name, APP_NAME: name, names.SPARK_ROLE: role}
