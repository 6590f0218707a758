from msgspec.structs import replace
from prometheus_client.parser import text_string_to_metric_families

from scheduler.core.api.decisions import Admit
from scheduler.core.api.events import Seen
from scheduler.core.api.objects.pod import Admission
from scheduler.core.api.rows import Report
from scheduler.engine.metrics import Metrics
from tests.support.core import world as w
from tests.support.store import rows


def waits(metrics, now):
    families = text_string_to_metric_families(metrics.text(now))
    samples = {sample.name: sample.value for family in families for sample in family.samples}
    return samples["berthline_wait_seconds_count"], samples["berthline_wait_seconds_sum"]


def test_an_admitted_pod_waits_until_it_is_bound_whichever_leader_admitted_it():
    metrics = Metrics()
    ours, inherited = (replace(w.pod(name), created=100) for name in ("ours", "inherited"))
    metrics.observe_cycle([Admit(ours, Admission("root.a", "train", "ana"))], 101, 101)
    metrics.observe_report(Report(rows.tasks(rows.task(inherited.uid, "admitted"))), 0, 0)
    assert waits(metrics, 110) == (0, 0)

    bound = [Seen(replace(pod, node="n1")) for pod in (ours, inherited, ours)]
    metrics.observe_events(bound, 160)

    assert waits(metrics, 160) == (2, 120)
