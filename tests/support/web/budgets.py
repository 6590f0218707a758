"""Stored queues with budgets and fair shares, at a fixed time."""

from datetime import UTC, datetime

from django.utils import timezone
from msgspec import to_builtins

from scheduler.core.api.budget import Budget, Period, Spend
from scheduler.core.api.fair_share import FairShareRow, RecentUse
from scheduler.services import revisions
from tests.support.web import rows
from tests.support.web.rows import GPU

NOW = datetime(2027, 3, 10, tzinfo=UTC)
HOUR = 3_600_000
FILE = b"""
partitions:
  - name: default
    queues:
      - name: root
        submitacl: "*"
        properties: {fairshare.halflife: 1h}
        queues:
          - name: org
            budget:
              period: month
              hours: {nvidia.com/gpu: 1000, vcore: 50}  # Agreed in January.
            queues: [{name: ml}, {name: ads}]
"""


def populate(monkeypatch):
    """An hour ago root.org had spent 100 GPU-hours and its core-hours. It runs 10 GPUs."""
    monkeypatch.setattr(timezone, "now", lambda: NOW)
    revisions.submit(FILE, "ana")
    then, budget = NOW.timestamp() - 3600, Budget(Period.MONTH, {GPU: 1000, "cpu": 50})
    spend = Spend(budget, int(then * 1000), {GPU: 100 * HOUR, "cpu": 50_000 * HOUR}, {GPU: 10})
    busy, idle = RecentUse(3600, then, {GPU: 2}, {GPU: 10}), RecentUse(3600, then)
    remembers = {"properties": {"fairshare.halflife": "1h"}}
    rows.node("n1", allocatable={"cpu": 64_000, GPU: 16})
    rows.queue("root", is_parent=True, allocated={GPU: 10}, **remembers)
    rows.queue(
        "root.org", is_parent=True, allocated={GPU: 10}, spend=to_builtins(spend), **remembers
    )
    of_ml = to_builtins(FairShareRow({}, busy, {"<ana>": busy}))
    rows.queue("root.org.ml", allocated={GPU: 10}, fair_share=of_ml, **remembers)
    rows.queue("root.org.ads", fair_share=to_builtins(FairShareRow({}, idle, {})), **remembers)


def columns(name, using):
    """Those of a queue whose budget of the resource `name` is spent, by a user of that name."""
    use = RecentUse(3600, timezone.now().timestamp(), using, using)
    spend = Spend(Budget(Period.DAY, {name: 0, "cpu": 9}), int(use.at * 1000), using=using)
    share = FairShareRow(using, use, {name: use})
    return {"spend": to_builtins(spend), "fair_share": to_builtins(share)}
