"""The cluster port, which delays and loses events and writes as far as its contract allows."""

from enum import StrEnum
from functools import partial

from scheduler.cluster.port import Cluster, Term
from scheduler.cluster.simulator.timeline import Timeline
from scheduler.cluster.simulator.writes import REFUSALS, ClaimDecision, subject_of
from scheduler.core.api.decisions import (
    Admit,
    Bind,
    CreateDemandPlaceholder,
    Nominate,
    RecordEvent,
    RecordJobEvent,
    ReleaseClaim,
    ReserveClaims,
    SetCondition,
)
from scheduler.core.api.events import Refused, Write
from tests.simulation.claim_link import ClaimLink
from tests.simulation.watches import Watches

BACKED_UP_AT = 6


class WriteFault(StrEnum):
    REFUSED = "refused"
    SLOW = "slow"  # It is still queued on our side, so it is dropped when the term ends.
    LOST_ANSWER = "lost answer to"  # It is applied, but is sent again.
    LATE = "late"  # It has been sent, so it is applied whoever leads by then.
    POD_DELETED = "pod deleted under"
    POD_RECREATED = "pod recreated under"
    RACED = "another scheduler races"  # It allocates the same devices just before.


class Link(Cluster):
    """Outlives the scheduler's processes, as their writes in flight do."""

    def __init__(self, stage, truth, referee):
        self._stage, self._truth, self._referee = stage, truth, referee
        self._timeline = Timeline(stage.clock)
        self.write_faults, self.odds = [], 0.0  # What may befall a write, and how often.
        self.watches = None
        self._term = self._last_to_list = 0
        self._news = []
        self._unsettled = 0
        self._after_gate = {}  # By the UID of a pod being admitted, the binds that wait for that.
        self._newest = {}  # Each pod's last condition and nomination, which supersede the others.
        self._claims = ClaimLink(self._send)

    def start(self):
        self._timeline.after(self._stage.pick([0, 0, 1, 4]), partial(self._elect, self._term))

    def receive(self, timeout):
        self.advance()
        news, self._news = [*self._news, *(self.watches.take() if self.watches else ())], []
        news += self._claims.take_refusals(self.watches)
        self._referee.hear(news)
        return news

    def carry_out(self, decisions):
        self._referee.judge(decisions)
        for decision in decisions:
            self._accept(decision)

    def is_backed_up(self):
        return self._unsettled >= BACKED_UP_AT

    def problems(self):
        return ()

    def lag(self):
        return 0.0

    def finish(self):
        """What does not land at once is given up."""
        self.advance()

    def stop(self):
        self._term += 1
        self.watches, self._news, self._unsettled = None, [], 0
        self._after_gate, self._newest = {}, {}
        self._claims = ClaimLink(self._send)

    def depose(self):
        self.stop()
        self._news.append(Term.DEPOSED)
        self.start()

    def advance(self):
        """The cluster moves on, and writes land, even while no scheduler listens."""
        self._collect()
        self._timeline.catch_up()

    def relist_after(self, seconds, kind):
        self._timeline.after(seconds, partial(self._relist, kind))

    def _relist(self, kind):
        if self.watches:
            self._collect()
            self._stage.note("relist", kind.__name__)
            self.watches.relist(kind, seconds=self._stage.pick([0, 2]))

    def _elect(self, term):
        if term == self._term:
            self._collect()
            self._stage.note("elected")
            self._last_to_list = term
            self._news.append(Term.ELECTED)
            self.watches = Watches(self._stage, self._truth)

    def _collect(self):
        """Pass the cluster's changes to the watches, and return its refusal if it gave one."""
        refusal = None
        for news in self._truth.receive(0):
            if isinstance(news, Refused):
                refusal = news
            elif self.watches and not isinstance(news, Term):
                self.watches.changed(news)
        return refusal

    def _accept(self, decision):
        if isinstance(decision, ClaimDecision):
            if isinstance(decision, ReserveClaims):
                self.watches.seen_reserved.discard(decision.pod.uid)
            self._claims.accept(decision)
            return
        match decision:
            case RecordEvent() | RecordJobEvent():
                return
            case Bind(pod) if pod.uid in self._after_gate:
                self._after_gate[pod.uid].append(decision)
                return
            case Admit(pod):
                self._after_gate.setdefault(pod.uid, [])
            case SetCondition(pod) | Nominate(pod):
                self._newest[type(decision), pod.uid] = decision
        self._send(decision)

    def _send(self, decision):
        stage, fault, seconds = self._stage, None, 0
        if self.write_faults and stage.chance(self.odds):
            fault, seconds = stage.pick(self.write_faults), stage.pick([0.5, 1, 2, 5, 12])
            loses_the_pod = fault in (WriteFault.POD_DELETED, WriteFault.POD_RECREATED)
            if loses_the_pod and not isinstance(decision, Bind | Admit | ReserveClaims):
                fault = WriteFault.SLOW
            if fault is WriteFault.RACED and not isinstance(decision, ReserveClaims):
                fault = WriteFault.SLOW
            stage.note(f"{fault} {type(decision).__name__}", subject_of(decision).name, seconds)
            self._unsettled += 1
        if fault is WriteFault.LOST_ANSWER:
            self._timeline.after(0, partial(self._attempt, decision, fault, self._term, seconds))
        else:
            self._timeline.after(seconds, partial(self._attempt, decision, fault, self._term))

    def _attempt(self, decision, fault, term, again_after=None):
        pod = subject_of(decision)
        if term != self._term:
            if fault is WriteFault.LATE:
                self._land_from_an_ended_term(decision, term)
            return
        if fault is WriteFault.POD_DELETED and self._truth.has(pod):
            self._truth.delete(pod.name)
        elif fault is WriteFault.POD_RECREATED and self._truth.has(pod) and not pod.placeholder:
            self._truth.recreate(pod)
        elif fault is WriteFault.RACED:
            for _, allocation in decision.claims:
                self._truth.give_to_a_stranger(allocation)
        if fault is WriteFault.REFUSED and isinstance(decision, ReleaseClaim):
            self._unsettled -= 1
            self._send(decision)  # It is repeated, and later writes to its claim wait for that.
            return
        refusal = self._deny(decision) if fault is WriteFault.REFUSED else self._land(decision)
        if again_after and not refusal:
            self._timeline.after(again_after, partial(self._repeat, decision, term))
        else:
            self._settle(decision, fault, refusal)

    def _repeat(self, decision, term):
        if term == self._term:
            # If this is refused, a look at the object shows that it had landed. A write to a claim
            # names the version that it changes, so it is never applied twice.
            if not isinstance(decision, ClaimDecision):
                self._land(decision)
            self._settle(decision, WriteFault.LOST_ANSWER, None)

    def _deny(self, decision):
        if write := REFUSALS.get(type(decision)):
            return Refused(write, subject_of(decision).uid, "denied by a webhook")
        if not isinstance(decision, SetCondition | CreateDemandPlaceholder):
            self._send(decision)  # The core hears of no such refusal, so the write is repeated.
        return None

    def _land(self, decision):
        pod = subject_of(decision)
        if _is_start(decision) and not self._truth.has(pod):
            return Refused(Write.START, pod.uid, f'pods "{pod.name}" not found')
        can_be_superseded = isinstance(decision, SetCondition | Nominate)
        if can_be_superseded and self._newest.get((type(decision), pod.uid)) is not decision:
            return None
        self._truth.carry_out([decision])
        return self._collect()

    def _land_from_an_ended_term(self, decision, term):
        unforeseen = self._last_to_list > term
        when = "after" if unforeseen else "before"
        self._stage.note(f"write lands {when} the next term's list", subject_of(decision).name)
        if unforeseen and isinstance(decision, Bind | Admit | ReleaseClaim):
            self._referee.excuse(decision.pod)
        self._land(decision)

    def _settle(self, decision, fault, refusal):
        self._unsettled -= fault is not None
        if isinstance(decision, ClaimDecision):
            self._claims.finish(decision, refusal)
            return
        held = self._after_gate.pop(decision.pod.uid, ()) if isinstance(decision, Admit) else ()
        if refusal:
            self._news.append(refusal)  # It answers for a bind that was held, too.
        else:
            for bind in held:
                self._send(bind)


def _is_start(decision):
    return isinstance(decision, Bind | Admit)
