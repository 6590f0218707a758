"""Berthline's own gauges, read from the database at each scrape."""

from collections import Counter
from collections.abc import Iterator

from django.db.models import Count, Min
from django.utils import timezone
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric

from scheduler.core.api.quantity import to_number
from scheduler.core.api.resources import plain
from scheduler.core.api.rows import GangState
from scheduler.models import Application, Queue, Task
from scheduler.services.health import Health
from scheduler.services.maintenance_nodes import count_nodes_by_phase

_QUEUE_AMOUNTS = {
    "allocated": "Held by the pods in the queue and below it.",
    "pending": "Asked for by the pods that wait in the queue and below it.",
    "max": "The queue's own limit, as configured.",
    "effective_max": "The limit in force, with grants and ancestors' limits.",
    "guaranteed": "The queue's guarantee.",
}


def of_health(health: Health) -> Iterator[Metric]:
    yield GaugeMetricFamily("berthline_scheduling", "1 while scheduling runs.", health.scheduling)
    yield GaugeMetricFamily("berthline_problems", "Open health problems.", len(health.problems))
    yield CounterMetricFamily("berthline_drift", "Totals that recounts repaired.", health.drift)
    if health.revision is not None:
        yield GaugeMetricFamily("berthline_revision", "The revision in force.", health.revision)


def of_queues(queues: list[Queue]) -> Iterator[Metric]:
    for field, meaning in _QUEUE_AMOUNTS.items():
        meaning += " Cores, bytes or items."
        family = GaugeMetricFamily(
            f"berthline_queue_{field}", meaning, labels=["queue", "resource"]
        )
        for queue in queues:
            amounts = getattr(queue, field)
            if field in ("allocated", "pending"):
                # A series that vanished at zero would drop out of every ratio with a limit.
                limited = [*queue.effective_max, *queue.guaranteed]
                if field == "pending":  # A pod has no flavor until it has a node.
                    limited = list(map(plain, limited))
                amounts = dict.fromkeys(limited, 0) | amounts
            for resource, amount in amounts.items():
                family.add_metric([queue.path, resource], to_number(resource, amount))
        yield family
    over = GaugeMetricFamily(
        "berthline_queue_over_quota", "1 if above its limit.", labels=["queue"]
    )
    for queue in queues:
        over.add_metric([queue.path], queue.over_quota)
    yield over


def of_waiting_pods() -> Iterator[Metric]:
    labels = ["queue", "state", "cause"]
    pods = GaugeMetricFamily("berthline_waiting_pods", "Pods that wait.", labels=labels)
    oldest = GaugeMetricFamily(
        "berthline_oldest_wait_seconds", "The age of the oldest waiting pod.", labels=labels
    )
    groups = Task.objects.waiting().values_list("queue", "state", "cause_kind").order_by()
    now = timezone.now()
    for queue, state, cause, count, created in groups.annotate(Count("id"), Min("created")):
        values = [queue, state, cause or "none"]
        pods.add_metric(values, count)
        oldest.add_metric(values, max((now - created).total_seconds(), 0))
    yield from (pods, oldest)


def of_broken_gangs(queues: list[Queue]) -> Iterator[Metric]:
    counts = Counter({queue.path: 0 for queue in queues if not queue.is_parent})
    broken = Application.objects.filter(gang_state=GangState.BROKEN)
    for path, deadlines in broken.values_list("queue", "recovery_deadlines"):
        # An application can have several broken gangs. One that is never evicted has no deadline.
        counts[path] += len(deadlines) or 1
    family = GaugeMetricFamily(
        "berthline_broken_gangs",
        "Gangs that are under their size, with a replacement that cannot start.",
        labels=["queue"],
    )
    for path, count in counts.items():
        family.add_metric([path], count)
    yield family


def of_maintenance() -> Iterator[Metric]:
    family = GaugeMetricFamily(
        "berthline_maintenance_nodes", "Nodes in or ahead of maintenance.", labels=["phase"]
    )
    for phase, count in count_nodes_by_phase().items():
        family.add_metric([phase], count)
    yield family
