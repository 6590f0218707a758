"""Seeds that every run of the tests tries. `make simulate` tries more."""

import os
import subprocess
import sys
from collections import Counter

import pytest

from scheduler.cluster import names
from tests.simulation.declarations import FOR_ANY_POD, FOR_JOBS
from tests.simulation.link import WriteFault
from tests.simulation.referee import RULES
from tests.simulation.schedule import Schedule
from tests.simulation.sweep import attempt

SEEDS = range(400)
FURTHER_SEEDS = range(400, 2000)  # These are tried only until the rarest events have been reached.
WRITES = [
    *("Bind", "Admit", "Evict", "Fail", "SetCondition", "Nominate"),
    *("CreatePlaceholder", "CreateDemandPlaceholder", "DeletePlaceholder"),
    "ReserveClaims",
]
MISHAPS = WriteFault.REFUSED, WriteFault.SLOW, WriteFault.LOST_ANSWER, WriteFault.LATE
MUST_BE_REACHED = [
    *(f"{fault} {write}" for fault in MISHAPS for write in WRITES),
    *(f"{WriteFault.POD_DELETED} Bind", f"{WriteFault.POD_RECREATED} Bind", "backed up"),
    *("watch delayed", "watch silent", "silence noticed", "relist"),
    *("node shrinks", "node vanishes", "node returns", "pod held by a finalizer", "huge pod"),
    *("database away", "database slow", "database rolled back", "gap in the history"),
    *("crash", "clean stop", "lead lost", "frozen"),
    *(f"write lands {when} the next term's list" for when in ("before", "after")),
    *("configured", "granted", "paused", "resized", "reservation"),
    *("gang starts", "gang is made up", "gang times out", "gang is evicted"),
    *("member replaces placeholder", "eviction under a budget"),
    *(f"eviction: {rule}" for rule in RULES),
    *(f"gang by {form.__name__}" for form in (*FOR_ANY_POD, *FOR_JOBS)),
    *("two gangs under one id", "gang is admitted", "Job", "Spark application"),
    *("finished pod collected", "bind beside a nominated pod", "RecordJobEvent"),
    *("node changes flavor", "affinity is narrowed", names.TOPOLOGY_REQUIRED),
    *("claim is shared", "claim deleted", "devices republished", "ReleaseClaim"),
    f"{WriteFault.RACED} ReserveClaims",
    *("limit is given", "backfill", "backfill by a gang", "backfill of quota"),
    *("maintenance planned", "maintenance cancelled", "start before a window"),
    *("spend is read from the ledger", "past use is late", "replacement on a spent budget"),
    *("gang timeout handed over", "recovery deadline handed over"),
    *(f"guarantee excepted: {name}" for name in ("guarantee", "priority", "budget", "limit")),
]


@pytest.mark.timeout(900)
@pytest.mark.slow
def test_every_invariant_holds_and_the_schedules_reach_every_fault_and_policy():
    outcomes = [attempt(seed) for seed in SEEDS]
    reached = Counter(what for each in outcomes for what in each.reached)
    missing = set(MUST_BE_REACHED) - reached.keys()
    for seed in FURTHER_SEEDS:
        if not missing:
            break
        outcomes.append(attempt(seed))
        missing -= outcomes[-1].reached

    assert {each.seed: each.failure for each in outcomes if each.failure} == {}
    assert missing == set()
    assert reached["gang starts"] > len(SEEDS) / 2
    assert reached["Evict"] > len(SEEDS) / 8


@pytest.mark.slow
def test_a_seed_replays_exactly_in_processes_that_hash_differently():
    seeds = range(12)
    here = [Schedule(seed).run().stage.trace() for seed in seeds]
    assert len(set(here)) == len(seeds)

    for hash_seed in ("1", "2"):
        elsewhere = subprocess.run(
            [sys.executable, "-m", "tests.simulation", "--replay", *map(str, seeds)],
            env=os.environ | {"PYTHONHASHSEED": hash_seed},
            capture_output=True,
            text=True,
            check=True,
        )
        assert elsewhere.stdout.splitlines() == "\n".join(here).splitlines()
