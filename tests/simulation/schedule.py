"""One seed's run: half a minute of faults, then none until the cluster settles, then cleanup."""

from threading import Event

from scheduler.core.api.decisions import Nominate
from scheduler.core.api.options import Options
from scheduler.engine.engine import PAST_USE_TIMEOUT, Engine
from tests.simulation import audit, guarantees, rest
from tests.simulation.configuration import a_configuration
from tests.simulation.faults import Faults
from tests.simulation.link import Link
from tests.simulation.referee import REPORTS, Referee
from tests.simulation.stage import Stage
from tests.simulation.storage import Database, Store
from tests.simulation.truth import Truth
from tests.simulation.workload import Workload

FAULT_STEPS = 10, 24  # The fewest and the most.
FAULT_STEPS_WITH_FEATURES = 8, 16  # Each step costs more with any of the features.
MAX_CALM_STEPS = 80
MAX_ROUNDS = 30
# Longer together than any back-off, timeout or delay in a schedule.
QUIET_STEPS = 8, 70, 3


class Schedule:
    def __init__(self, seed, database=Database):
        self.stage = stage = Stage(seed)
        self.truth = Truth(stage.clock)
        self.referee = Referee(stage, self.truth, lambda: self.engine.core)
        self.database = database(stage, a_configuration(stage))
        self.link = Link(stage, self.truth, self.referee)
        self.workload = Workload(stage, self.truth, self.database)
        self.faults = Faults(stage, self.truth, self.link, self.database)
        self._frozen_until = 0.0
        self._is_stored = False
        self._start_process()

    def run(self):
        self._storm()
        self.faults.stop()
        self.workload.calm_down()
        self._come_to_rest()
        self._check_at_rest()
        self.workload.clear_out()
        self._step(1)
        self._check_at_rest()
        return self

    def crash(self):
        self.stage.note("crash")
        self.link.stop()
        self._start_process()

    def restart(self):
        self.stage.note("clean stop")
        (stopping := Event()).set()
        self.engine.run(stopping)
        self.link.stop()
        self._start_process()

    def lose_leadership(self):
        if self.link.watches:
            self.stage.note("lead lost")
            self.link.depose()
            self._term_ended_at = self.stage.clock()

    def freeze(self):
        self.stage.note("frozen", seconds := self.stage.pick([3, 8]))
        self._frozen_until = self.stage.clock() + seconds

    def _start_process(self):
        self.store = Store(self.stage, self.database, self.referee)
        self.engine = Engine(self.link, self.store, self.stage.clock, Options())
        self.engine._metrics.text = lambda now: ""  # Rendering would take a sixth of the time.
        self._term_ended_at = self.stage.clock()

    def _storm(self):
        """Each seed draws on a few kinds of move, so that those few meet each other often."""
        stage, workload = self.stage, self.workload
        arrivals = stage.some_of(workload.arrivals, 0.6) or workload.arrivals
        faults_to_draw = [
            *self.faults.moves,
            self.crash,
            self.restart,
            self.lose_leadership,
            self.freeze,
        ]
        others = stage.some_of([*workload.changes, *faults_to_draw], 0.3)
        steps = FAULT_STEPS_WITH_FEATURES if any(stage.features) else FAULT_STEPS
        for step in range(stage.random.randint(*steps)):
            if stage.chance(0.9 if step < 3 else 0.25):
                stage.pick(arrivals)()
            if others and stage.chance(0.6):
                stage.pick(others)()
            self._step(stage.pick([0.5, 1, 1, 2, 3]))

    def _come_to_rest(self):
        quiet, evictions = 0, []
        for _ in range(MAX_CALM_STEPS):
            before = self._signs_of_life()
            self._step(QUIET_STEPS[quiet])
            is_quiet = self._is_stored and before == self._signs_of_life()
            quiet = quiet + 1 if is_quiet else 0
            if quiet == len(QUIET_STEPS):
                return
            evictions.append(self.referee.asked_to_evict.total())
        assert evictions[len(evictions) // 2] == evictions[-1], "evictions never end"
        raise AssertionError("the cluster never comes to rest, or the store never catches up")

    def _signs_of_life(self):
        """Late news can start a timer, so what the leader has heard counts too."""
        pods = [*self.truth.pods(), *self.referee.known.pods.values()]
        return self.referee.actions, [(pod.uid, pod.node, pod.terminating) for pod in pods]

    def _step(self, seconds):
        self.stage.clock.now += seconds
        self.link.advance()
        if self.stage.clock() >= self._frozen_until:
            self._run_engine()
        self.referee.check_the_cluster()

    def _run_engine(self):
        """Time stands still meanwhile, so only the first round reports to the store."""
        self.engine.step()
        self._is_stored = self.store.flush()
        self.referee.follow_windows()
        if self._is_stored:
            audit.check_rows(self.database, self.referee.known)
        if not (core := self.engine.core):
            return
        for _ in range(MAX_ROUNDS):
            if self.link.is_backed_up():
                self.stage.note("backed up")
                break
            if self.referee.known.is_stale:
                break
            if (
                query := core.past_use_query
            ) and self.stage.clock() < query.until + PAST_USE_TIMEOUT:
                break
            if not core.busy and core.next_post_filter > self.stage.clock():
                self._check_that_requeueing_changes_nothing(core)
                break
            self.engine.step()
        else:
            raise AssertionError("the engine is busy for ever")
        differences = core.recount()
        assert not core.drift, f"the totals differ from a recount: {differences}"

    def _check_that_requeueing_changes_nothing(self, core):
        now = self.stage.clock()
        core.state.scheduling_queue.activate_all()
        decisions = core.cycle(now)
        # A nomination alone only shows a reservation, which starts and evicts nothing.
        missed = [each for each in decisions if not isinstance(each, (*REPORTS, Nominate))]
        self.link.carry_out(decisions)
        assert not missed, f"waking everything yields {type(missed[0]).__name__}"

    def _check_at_rest(self):
        truth, known, rows = self.truth, self.referee.known, self.database.rows
        # The rows were compared with the leader's view, so compare them with the real cluster too.
        assert known.pods == {pod.uid: pod for pod in truth.pods()}, "pod news is missing"
        assert known.nodes == {each.name: each for each in truth.nodes()}, "node news is missing"
        assert not known.starting, "a start is neither seen nor refused"
        audit.check_history(self.database, self.referee, truth, self._term_ended_at)
        self.referee.devices_in_use.check_at_rest()
        rest.check_nothing_is_held_needlessly(truth, rows)
        cluster = rest.ClusterAtRest(truth, self.referee, rows)
        rest.check_jobs_that_fit_have_finished(cluster)
        rest.check_all_that_can_start_has(cluster)
        rest.check_broken_gangs_have_ended(cluster)
        rest.check_demand_is_shown(cluster)
        guarantees.check(self.stage, cluster, self.engine.core)
