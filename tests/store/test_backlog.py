import pytest

from scheduler.core.rows import Report
from scheduler.store.backlog import BINDING_SECONDS, Backlog
from tests.store.rows import NOON, task, tasks

SOON, LATE = BINDING_SECONDS / 2, BINDING_SECONDS


@pytest.fixture
def written():
    """Reports pod `p` in these states, that long after noon. Gives the states then written."""
    backlog = Backlog(batch_rows=10, history_rows=10)

    def written(seconds, *states):
        for rows in [tasks(task("p", state)) for state in states] or [{}]:
            backlog.add(Report(tasks=rows), NOON + seconds)
        batch = backlog.take()
        assert not backlog, "the store would count itself as lagging"
        return [row.state for row in batch.report.tasks.values()]

    return written


@pytest.mark.parametrize("outcome", ["bound", "pending", "finished", "assumed"])
def test_an_assumed_row_gives_way_to_whatever_soon_follows(written, outcome):
    written(0, "unschedulable")
    assert written(0, "assumed") == []
    assert written(SOON, outcome) == [outcome]
    assert written(LATE) == []


def test_a_pod_whose_binding_is_slow_is_written_as_assumed(written):
    written(0, "pending")
    assert written(0, "assumed") == written(SOON) == []
    assert written(LATE) == ["assumed"]
    assert written(2 * LATE) == []


def test_a_terms_first_row_of_a_pod_is_never_held_back(written):
    """Or the sweep would take the pod for one that has ended."""
    assert written(0, "assumed") == ["assumed"]


def test_a_row_that_is_due_anyway_shows_the_newest_state(written):
    written(0, "pending")
    assert written(0, "skipped", "assumed") == ["assumed"]
