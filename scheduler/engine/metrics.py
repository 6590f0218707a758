"""The metrics that only the leader knows. The web processes read them from the `Leader` row."""

from collections.abc import Iterable, Sequence

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    disable_created_metrics,
    generate_latest,
)

from scheduler.core.api.decisions import Admit, Bind, Decision
from scheduler.core.api.events import Event, Gone, Refused, Seen, Write
from scheduler.core.api.objects.pod import Pod
from scheduler.core.api.rows import EvictionRule, Report, TaskState

_RENDER_EVERY = 2.0
_DECISION_BUCKETS = (0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.25, 1, 2.5)
_BIND_BUCKETS = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60)
_WAIT_BUCKETS = (1, 2, 5, 15, 60, 300, 900, 3600, 4 * 3600, 12 * 3600, 24 * 3600)
_YUNIKORN_BUCKETS = (0.0001, 0.001, 0.01, 0.1, 1, 10, 100, 1000)

disable_created_metrics()  # type: ignore[no-untyped-call]


class Metrics:
    def __init__(self) -> None:
        self._registry = registry = CollectorRegistry()

        def histogram(name: str, meaning: str, buckets: Sequence[float]) -> Histogram:
            return Histogram(name, meaning, buckets=buckets, registry=registry)

        self._waited = histogram(
            "berthline_wait_seconds",
            "From a pod's creation to the choice of its node, or in gate mode to its binding.",
            _WAIT_BUCKETS,
        )
        self._deciding = histogram(
            "berthline_decision_seconds",
            "A cycle's time for each pod that it started.",
            _DECISION_BUCKETS,
        )
        self._binding = histogram(
            "berthline_bind_seconds", "From choosing a node to seeing the pod on it.", _BIND_BUCKETS
        )
        self._cycles = histogram(
            "yunikorn_scheduler_scheduling_cycle_milliseconds",
            "One scheduling cycle. In seconds, as in YuniKorn.",
            _YUNIKORN_BUCKETS,
        )
        evictions = Counter("berthline_evictions", "Pods evicted.", ["rule"], registry=registry)
        self._evictions = {rule: evictions.labels(rule) for rule in EvictionRule}
        attempts = Counter(
            "yunikorn_scheduler_container_allocation_attempt",
            "Pods that were given a node, that left one, and whose start was refused.",
            ["state"],
            registry=registry,
        )
        self._allocated, self._released, self._refused = map(
            attempts.labels, ("allocated", "released", "error")
        )
        self._watch_lag = Gauge(
            "berthline_watch_lag_seconds",
            "Age of the oldest accepted binding that the watch has yet to show.",
            registry=registry,
        )
        self._writer_lag = Gauge(
            "berthline_writer_lag_seconds",
            "Age of the oldest change that waits for the database.",
            registry=registry,
        )
        self._chosen_at: dict[str, float] = {}
        self._admitted: set[str] = set()  # These wait for their own scheduler to bind them.
        self._text, self._render_at = "", 0.0

    def begin_term(self) -> None:
        self._chosen_at.clear()
        self._admitted.clear()

    def observe_events(self, events: Iterable[Event], now: float) -> None:
        for event in events:
            if isinstance(event, Seen):
                pod = event.object
                if isinstance(pod, Pod) and pod.node:
                    self._observe_binding(pod, now)
            elif isinstance(event, Gone):
                self._chosen_at.pop(event.key, None)
                self._admitted.discard(event.key)
            elif isinstance(event, Refused) and event.write is Write.START:
                self._chosen_at.pop(event.uid, None)
                self._refused.inc()

    def _observe_binding(self, pod: Pod, now: float) -> None:
        if pod.uid in self._chosen_at:
            self._binding.observe(now - self._chosen_at.pop(pod.uid))
        elif pod.uid in self._admitted:
            self._admitted.remove(pod.uid)
            self._waited.observe(max(now - pod.created, 0))

    def observe_cycle(self, decisions: Sequence[Decision], began: float, ended: float) -> None:
        self._cycles.observe(ended - began)
        starts = [each for each in decisions if isinstance(each, Bind | Admit)]
        bound = {each.pod.uid: ended for each in starts if isinstance(each, Bind)}
        self._chosen_at |= bound
        self._allocated.inc(len(bound))
        if starts:
            self._deciding.observe((ended - began) / len(starts))
        for start in starts:
            if isinstance(start, Bind):
                self._waited.observe(max(ended - start.pod.created, 0))
            else:
                self._admitted.add(start.pod.uid)

    def observe_report(self, report: Report, watch_lag: float, writer_lag: float) -> None:
        self._watch_lag.set(watch_lag)
        self._writer_lag.set(writer_lag)
        for eviction in report.evictions:
            self._evictions[eviction.rule].inc()
        released = 0
        for task in report.tasks.values():
            if task.state is TaskState.ADMITTED:
                self._admitted.add(task.uid)  # An earlier leader may have admitted it.
            elif task.state is TaskState.FINISHED and task.node:
                released += 1
        self._released.inc(released)

    def text(self, now: float) -> str:
        if now >= self._render_at:
            self._text = generate_latest(self._registry).decode()
            self._render_at = now + _RENDER_EVERY
        return self._text
