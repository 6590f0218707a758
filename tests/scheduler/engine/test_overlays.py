"""Stored grants and pauses reach the cluster through the config poller and the engine."""

import time
from datetime import timedelta

import pytest
from django.utils import timezone

from scheduler.cluster.simulator.manifests import node, pod
from scheduler.core.api.options import Options
from scheduler.engine.engine import Engine
from scheduler.models import Grant, MaintenanceWindow, Pause
from scheduler.services import revisions
from scheduler.store.config_poller import ConfigPoller
from tests.support.engine import Rig, queues
from tests.support.stepping import MemoryStore
from tests.support.web.rows import window

pytestmark = pytest.mark.django_db


class PollingStore(MemoryStore):
    def __init__(self):
        super().__init__()
        self.poller, self.database_is_up = ConfigPoller(), True

    def revision(self):
        if self.database_is_up:
            self.poller.poll()
        return self.poller.revision


def restart(rig):
    rig.cluster.stop()
    rig.store = PollingStore()
    rig.engine = Engine(rig.cluster, rig.store, rig.clock, Options())


def queue_row(rig):
    rows = (report.queues.get("root.default") for report in reversed(rig.store.reports))
    return next(filter(None, rows))


@pytest.fixture
def rig():
    revisions.submit(queues(1), "ana")
    rig = Rig()
    rig.clock.now = time.time()
    rig.cluster.create(node("n1", "16"))
    restart(rig)
    rig.run()
    return rig


def grant(cores, minutes):
    until = timezone.now() + timedelta(minutes=minutes)
    return Grant.objects.create(queue="root.default", resources={"cpu": cores * 1000}, until=until)


def test_a_grant_outlives_a_restart_and_an_import_and_ends_with_the_database_away(rig):
    grant(2, minutes=10)
    rig.cluster.create(pod("a"), pod("b"))
    rig.run()
    assert len(rig.cluster.placed()) == 2

    revisions.submit(queues(2), "--queues")
    rig.cluster.create(pod("c"), pod("d"), pod("e"))
    restart(rig)
    rig.run()
    assert (len(rig.cluster.placed()), queue_row(rig).over_quota) == (4, False)

    rig.store.database_is_up = False
    rig.clock.now += 600
    rig.run()
    assert (queue_row(rig).effective_max, queue_row(rig).over_quota) == ({"cpu": 2000}, True)


def test_a_grant_that_ran_out_while_no_scheduler_ran_starts_nothing(rig):
    grant(2, minutes=10)
    rig.cluster.create(pod("a"), pod("b"))
    rig.clock.now += 601
    restart(rig)
    rig.run()
    assert len(rig.cluster.placed()) == 1


def test_a_grant_that_is_ended_early_is_gone_at_once(rig):
    grant(2, minutes=10)
    rig.run()
    assert queue_row(rig).granted == {"cpu": 2000}
    Grant.objects.update(ended=timezone.now())
    rig.run()
    assert (queue_row(rig).granted, rig.store.status.revision) == ({}, 1)


def test_a_pause_holds_from_a_new_schedulers_first_cycle_until_it_is_ended(rig):
    Pause.objects.create(queue="root", author="ana", reason="upgrade")
    rig.cluster.create(pod("a"))
    restart(rig)
    rig.run()
    assert rig.cluster.placed() == {}
    assert rig.task("a").message == "queue root was paused by ana: upgrade"
    Pause.objects.update(ended=timezone.now())
    rig.run()
    assert rig.cluster.placed() == {"a": "n1"}


def test_a_window_holds_from_a_new_schedulers_first_cycle_until_it_is_ended(rig):
    revisions.submit(queues(2), "ana")
    window("kubernetes.io/hostname in (n1)", reason="new switch")
    rig.cluster.create(pod("endless"), pod("short", activeDeadlineSeconds=60))
    restart(rig)
    rig.run()
    assert rig.cluster.placed() == {"short": "n1"}
    assert rig.task("endless").message.endswith(": new switch")
    MaintenanceWindow.objects.update(ended=timezone.now())
    rig.run()
    assert rig.cluster.placed() == {"short": "n1", "endless": "n1"}
