"""Runs many seeds, and counts what they reach."""

import gc
import time
import traceback
from collections import Counter
from multiprocessing import Pool
from typing import NamedTuple

from tests.simulation.schedule import Schedule


class Outcome(NamedTuple):
    seed: int
    failure: str
    reached: set[str]


def attempt(seed):
    schedule, failure = Schedule(seed), ""
    try:
        schedule.run()
    except Exception as error:
        failure = traceback.format_exception_only(error)[-1].strip()
    return Outcome(seed, failure, schedule.stage.reached())


def sweep(seeds, processes):
    """Prints each failure as it comes. Returns their number."""
    began, reached, failed = time.monotonic(), Counter(), 0
    with Pool(processes, gc.freeze) as pool:
        for outcome in pool.imap(attempt, seeds, chunksize=10):
            reached.update(outcome.reached)
            if outcome.failure:
                failed += 1
                print(f"seed {outcome.seed}: {outcome.failure}", flush=True)
    print("\nSchedules that reached each event:")
    for what, count in sorted(reached.items()):
        print(f"{count:8,}  {what}")
    print(f"\n{failed} of {len(seeds):,} schedules failed, in {time.monotonic() - began:.0f} s.")
    return failed
