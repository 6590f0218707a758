import pytest

from benchmarks.estimates import measure
from scheduler.core.api.estimates import Basis
from scheduler.core.api.objects.pod import Submission
from scheduler.core.api.options import Options
from scheduler.core.replay.replay import Replay
from scheduler.core.replay.trace import PodSet, TraceJob
from tests.support.core import world as w


@pytest.mark.parametrize(
    ("basis", "limit", "error"),
    [(Basis.LIMITS, 20, 0), (Basis.LIMITS, 25, 5), (Basis.HISTORY, 0, 0)],
)
def test_the_error_is_that_of_the_run_times_that_are_assumed(basis, limit, error):
    """Jobs of 20 s run one at a time, and only the last has to wait."""
    jobs = [
        TraceJob(
            f"j{at}", at, (PodSet(1, 20, w.amounts(cpu=4)),), limit, submission=Submission("root.a")
        )
        for at in (0, 20, 40, 60, 65)
    ]
    replay = Replay(jobs, [w.node("n1", 4)], w.config(w.queue("a")), Options())
    sampled, accuracy = measure(replay, basis, times=1, sample=5)
    assert (sampled, accuracy.median_wait, accuracy.median_error) == (1, 15, error)
