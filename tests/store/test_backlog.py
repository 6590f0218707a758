import pytest

from scheduler.core.rows import Report
from scheduler.store.backlog import BINDING_SECONDS, Backlog
from tests.store.rows import NOON, task, tasks

SOON, LATE = BINDING_SECONDS / 2, BINDING_SECONDS


@pytest.fixture
def backlog():
    return Backlog(batch_rows=10, history_rows=10)


@pytest.fixture
def written(backlog):
    """Reports pod `p` in these states, beside another pod. Gives what the next batch has of it."""

    def written(seconds, *states):
        for own in [[task("p", state)] for state in states] or [[]]:
            backlog.add(Report(tasks=tasks(task("other"), *own)), NOON + seconds)
        row = backlog.take().report.tasks.get("p")
        assert not backlog.is_behind
        return row and row.state

    return written


@pytest.mark.parametrize("outcome", ["bound", "pending", "finished", "assumed"])
def test_an_assumed_row_gives_way_to_whatever_soon_follows(written, outcome):
    written(0, "unschedulable")
    assert written(0, "assumed") is None
    assert written(SOON, outcome) == outcome
    assert written(LATE) is None


def test_a_pod_whose_binding_is_slow_is_written_as_assumed(written):
    written(0, "pending")
    assert written(0, "assumed") is written(SOON) is None
    assert written(LATE) == "assumed"
    assert written(2 * LATE) is None


def test_an_assumed_row_is_written_as_soon_as_no_other_waits(backlog, written):
    written(0, "pending")
    written(0, "assumed")
    assert backlog
    assert backlog.take().report.tasks == tasks(task("p", "assumed"))
    assert not backlog


def test_a_terms_first_row_of_a_pod_is_never_held_back(written):
    """Or the sweep would take the pod for one that has ended."""
    assert written(0, "assumed") == "assumed"


def test_a_row_that_is_due_anyway_shows_the_newest_state(written):
    written(0, "pending")
    assert written(0, "skipped", "assumed") == "assumed"
