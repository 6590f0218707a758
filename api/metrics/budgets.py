"""Gauges of budgets and of fair share. A queue that has neither setting has none."""

from collections.abc import Iterator

from django.utils import timezone
from prometheus_client.core import GaugeMetricFamily, Metric

from scheduler.models import Queue
from scheduler.services import budgets, capacity, fair_share


def of_budgets(queues: list[Queue]) -> Iterator[Metric]:
    def family(name: str, meaning: str) -> GaugeMetricFamily:
        labels = ["queue", "resource"]
        return GaugeMetricFamily(f"berthline_queue_budget_{name}", meaning, labels=labels)

    hours = family("hours", "The budget for one period. Core-hours, GiB-hours or item-hours.")
    spent = family("spent_hours", "What is spent in the present period, in the same units.")
    left = family(
        "remaining_seconds",
        "The time until it is spent at the present rate. Absent if it is renewed before that.",
    )
    for status in filter(None, map(budgets.status_of, queues)):
        for line in status.lines:
            labels = [status.queue, line.resource]
            hours.add_metric(labels, line.hours)
            spent.add_metric(labels, line.spent)
            if line.is_spent:
                left.add_metric(labels, 0)
            elif line.runs_out:
                left.add_metric(labels, max((line.runs_out - timezone.now()).total_seconds(), 0))
    yield from (each for each in (hours, spent, left) if each.samples)


def of_fair_shares(queues: list[Queue]) -> Iterator[Metric]:
    if not any(queue.fair_share for queue in queues):
        return
    cluster = capacity.of_cluster("allocatable")
    family = GaugeMetricFamily(
        "berthline_queue_fair_share",
        "The share, of past and present use, by which it is ordered among its siblings.",
        labels=["queue"],
    )
    for queue in queues:
        if share := fair_share.share_of(queue, cluster):
            family.add_metric([queue.path], share.value)
    yield family
