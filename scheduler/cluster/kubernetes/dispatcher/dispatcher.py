"""Sends decisions as concurrent API calls, and retries each until its outcome is certain."""

import asyncio
import logging
import time
from collections.abc import Callable, Iterable, Sequence
from typing import assert_never

from scheduler.cluster.kubernetes.client.api import NO_ANSWER, Answer, Request
from scheduler.cluster.kubernetes.dispatcher import claim_calls, job_calls, pod_calls, status_calls
from scheduler.cluster.kubernetes.dispatcher.api_call import (
    APICall,
    CannotApplyError,
    Outcome,
    Priority,
)
from scheduler.cluster.kubernetes.dispatcher.call_queue import CallQueue
from scheduler.cluster.kubernetes.dispatcher.claim_order import ClaimOrder
from scheduler.cluster.kubernetes.dispatcher.claim_view import ClaimView
from scheduler.cluster.kubernetes.dispatcher.sender import Sender
from scheduler.cluster.kubernetes.election.lease_guard import LeaseGuard
from scheduler.cluster.kubernetes.informer.object_store import ObjectStore
from scheduler.cluster.kubernetes.informer.watch_lag import WatchLag
from scheduler.cluster.kubernetes.pacing import Pacing, back_off
from scheduler.cluster.kubernetes.problems import Problems
from scheduler.cluster.port import Update
from scheduler.core.api import decisions
from scheduler.core.api.decisions import Decision
from scheduler.core.api.events import Refused, Write
from scheduler.core.api.objects.cluster import Node
from scheduler.core.api.objects.pod import Pod

log = logging.getLogger(__name__)

PROBLEM_SECONDS = 60.0
REPORT_AFTER_ATTEMPTS = 3
EVENT_ATTEMPTS = 10
SERVER_ERROR_PAUSE_SECONDS = 0.2
POLL_SECONDS = 0.01
WATCH_CHECK_SECONDS = 0.05
# This is shorter than the second for which the Job controller batches changes to pods, so that it
# rarely replaces a finished pod that it is about to count.
RESTORE_SECONDS = 0.2


class Dispatcher:
    """Sends the API calls of one term as leader."""

    def __init__(
        self,
        sender: Sender,
        lease_guard: LeaseGuard,
        pods: ObjectStore,
        nodes: ObjectStore,
        claims: ObjectStore,
        *,
        publish: Callable[[Sequence[Update]], None],
        problems: Problems,
        pacing: Pacing,
        reporter: status_calls.Reporter,
        placeholder_image: str,
    ) -> None:
        self._sender, self._lease_guard, self._pods, self._nodes = sender, lease_guard, pods, nodes
        self._publish, self._problems = publish, problems
        self._reporter, self._placeholder_image = reporter, placeholder_image
        self._call_queue = CallQueue(pacing)
        self.watch_lag = WatchLag(self._current)
        self._in_flight: set[asyncio.Task[None]] = set()
        # Unfinished updates, by the pod's UID.
        self._status_updates: dict[str, status_calls.StatusUpdate] = {}
        # Bindings that wait for our scheduling gate to be removed, by the pod's UID.
        self._after_gate: dict[str, list[decisions.Bind]] = {}
        # Unfinished calls that remove or restore a Job's finalizer.
        self._job_calls: set[APICall] = set()
        self._claim_view = ClaimView(claims, self._current)
        self._claim_order = ClaimOrder()
        # Finished calls whose writes the watch of claims has yet to show, with any refusal.
        self._awaiting_watch: dict[claim_calls.ClaimCall, str] = {}
        self._unconfirmed = lease_guard.unconfirmed
        self._dropped_events = 0
        self._refill: asyncio.Handle | None = None
        self._closed = False

    @property
    def queued_actions(self) -> int:
        return self._call_queue.actions

    def submit(self, decided: Iterable[Decision]) -> None:
        if not self._closed:
            for decision in decided:
                self._accept(decision)
            self._dispatch()

    async def restore_finalizers(self, marked: ObjectStore) -> None:
        """Give their finalizer back to marked pods that we are not evicting. Runs until cancelled.

        This covers a refused eviction, a pod that finished first, and an earlier leader's crash.
        """
        while True:
            await asyncio.sleep(RESTORE_SECONDS)
            busy = {call.pod.uid for call in self._job_calls}
            for pod in marked.objects():
                if isinstance(pod, Pod) and job_calls.needs_finalizer(pod) and pod.uid not in busy:
                    self._queue_job_call(job_calls.FinalizerRestoration(pod, marked))
            self._dispatch()

    async def finish(self, seconds: float) -> None:
        """Shut down within `seconds`.

        Queued calls are started for the first fifth of the time. The rest is spent waiting for
        their answers, and for the watch to show the bindings.
        """
        await _wait_while(lambda: self._call_queue or self._in_flight, 0.2 * seconds)
        self._closed = True
        await _wait_while(lambda: self._in_flight, 0.2 * seconds)
        await _wait_while(lambda: self._in_flight and self._unconfirmed, 0.4 * seconds)
        await _wait_while(self.watch_lag.lag, 0.2 * seconds)

    def abandon(self) -> None:
        self._closed = True
        for task in self._in_flight:
            task.cancel()

    def _accept(self, decision: Decision) -> None:
        match decision:
            case decisions.Bind(pod=pod) if pod.uid in self._after_gate:
                self._after_gate[pod.uid].append(decision)
            case decisions.Bind(pod=pod):
                if superseded := self._status_updates.pop(pod.uid, None):
                    superseded.withdrawn = True
                self._queue(pod_calls.Binding(decision, self._node))
            case decisions.Admit(pod=pod):
                self._after_gate.setdefault(pod.uid, [])
                self._queue(pod_calls.GateRemoval(decision))
            case decisions.SetCondition() | decisions.Nominate():
                self._update_status(decision)
            case decisions.RecordEvent() | decisions.RecordJobEvent():
                self._queue(status_calls.EventCreation(decision, self._reporter))
            case decisions.BindVolumes(claims=claims):
                if claims:
                    self._queue(pod_calls.VolumeBinding(decision))
            case decisions.ReserveClaims():
                self._queue_claim_call(claim_calls.ClaimReservation(decision, self._claim_view))
            case decisions.ReleaseClaim():
                self._queue_claim_call(claim_calls.ClaimRelease(decision, self._claim_view))
            case decisions.DeleteExtendedClaim():
                self._queue_claim_call(claim_calls.ClaimDeletion(decision, self._claim_view))
            case decisions.Evict(pod=pod) if pod.controller and pod.controller.is_job:
                self._queue_job_call(job_calls.JobPodEviction(decision, self._report_lost_retry))
            case decisions.Evict():
                self._queue(pod_calls.Eviction(decision))
            case decisions.CreatePlaceholder():
                self._queue(pod_calls.PlaceholderCreation(decision, self._placeholder_image))
            case decisions.CreateDemandPlaceholder():
                self._queue(pod_calls.DemandPlaceholderCreation(decision, self._placeholder_image))
            case decisions.DeletePlaceholder(pod=pod):
                self._queue(pod_calls.PlaceholderDeletion(pod))
            case decisions.Fail():
                self._queue(status_calls.PodFailure(decision))
            case _:
                assert_never(decision)

    def _update_status(self, decision: decisions.SetCondition | decisions.Nominate) -> None:
        if unfinished := self._status_updates.get(decision.pod.uid):
            unfinished.include(decision)
        else:
            update = self._status_updates[decision.pod.uid] = status_calls.StatusUpdate(decision)
            self._queue(update)

    def _queue_job_call(self, call: APICall) -> None:
        self._job_calls.add(call)
        self._queue(call)

    def _queue_claim_call(self, call: claim_calls.ClaimCall) -> None:
        if self._claim_order.add(call):
            self._queue(call)

    def _queue(self, call: APICall) -> None:
        if self._call_queue.add(call):
            self._drop_event()

    def _dispatch(self) -> None:
        while not self._closed and (call := self._call_queue.take(len(self._in_flight))):
            task = asyncio.create_task(self._run(call))
            self._in_flight.add(task)
            task.add_done_callback(self._free_slot)

    def _free_slot(self, task: asyncio.Task[None]) -> None:
        self._in_flight.discard(task)
        if not self._refill:
            self._refill = asyncio.get_running_loop().call_soon(self._refill_slots)

    def _refill_slots(self) -> None:
        self._refill = None
        self._dispatch()

    async def _run(self, call: APICall) -> None:
        # Wait for a late renewal of the Lease. If none comes, the term ends and cancels this task.
        while self._lease_guard.left <= 0:
            await asyncio.sleep(POLL_SECONDS)
        pod = call.pod if call.outlives_pod else self._current(call.pod)
        try:
            request = call.request(pod) if pod and not call.withdrawn else None
        except CannotApplyError as error:
            self._refuse(call, str(error))
            return
        except ValueError as error:  # A placeholder is built from user input, which may be invalid.
            log.exception("Cannot %s pod %s", call.purpose, call.pod.full_name)
            self._refuse(call, str(error))
            return
        if request is None:
            self._complete(call)
        else:
            await self._send(call, request)

    async def _send(self, call: APICall, request: Request) -> None:
        if call.refusal in (Write.START, Write.CLAIMS):
            self._unconfirmed.add(call)
        outcome, answer = await self._sender.attempt(call, request)
        match outcome:
            case Outcome.APPLIED:
                self._problems.clear(call.purpose)
                self._complete(call)
                if isinstance(call, pod_calls.Binding):
                    self.watch_lag.expect(call.pod)
                if follow_up := call.follow_up():
                    self._accept(follow_up)
            case Outcome.CONTINUE:
                call.attempts -= 1  # The call's requests count as one attempt together.
                await self._run(call)
            case Outcome.OBSOLETE:
                self._complete(call)
            case Outcome.REFUSED | Outcome.REFUSED_FINAL:
                self._refuse(call, answer.failure.message or str(answer))
            case Outcome.RETRY | Outcome.UNKNOWN:
                self._retry_later(call, answer)
                if answer.not_processed or answer.status == NO_ANSWER:
                    # The server itself is in trouble, so keep this slot busy for a while instead of
                    # sending the next call at once.
                    await asyncio.sleep(max(answer.retry_after, SERVER_ERROR_PAUSE_SECONDS))

    def _retry_later(self, call: APICall, answer: Answer) -> None:
        if not call.outcome_unknown:
            self._unconfirmed.discard(call)
        if call.attempts >= REPORT_AFTER_ATTEMPTS and not answer.ok:
            self._report_problem(call, f"{answer}; still trying")
        if call.priority is Priority.EVENT and call.attempts >= EVENT_ATTEMPTS:
            self._drop_event()
            return
        delay = max(answer.retry_after, back_off(call.attempts))
        asyncio.get_running_loop().call_later(delay, self._requeue, call)

    def _requeue(self, call: APICall) -> None:
        self._queue(call)
        self._dispatch()

    def _refuse(self, call: APICall, cause: str) -> None:
        if isinstance(call, pod_calls.GateRemoval):
            # The one refusal also covers the binding that waited for this call.
            self._after_gate.pop(call.pod.uid, None)
        self._complete(call)
        if call.refusal and isinstance(call, claim_calls.ClaimCall):
            self._awaiting_watch[call] = cause
        elif call.refusal:
            self._publish([Refused(call.refusal, call.pod.uid, cause)])
        else:
            self._report_problem(call, cause)

    def _complete(self, call: APICall) -> None:
        uid = call.pod.uid
        self._job_calls.discard(call)
        self._unconfirmed.discard(call)
        if call.attempts >= REPORT_AFTER_ATTEMPTS:
            self._problems.clear(call.purpose)
        if self._status_updates.get(uid) is call:
            del self._status_updates[uid]
        if isinstance(call, pod_calls.GateRemoval):
            self.submit(self._after_gate.pop(uid, ()))
        elif isinstance(call, claim_calls.ClaimCall):
            for unblocked in self._claim_order.remove(call):
                self._queue(unblocked)
            if not self._awaiting_watch:
                asyncio.get_running_loop().call_later(WATCH_CHECK_SECONDS, self._check_claims)
            self._awaiting_watch[call] = ""

    def _check_claims(self) -> None:
        """Report a refusal only once the core has seen what was written before it.

        The core then frees the devices that it does not see allocated. That is also safe while the
        watch is broken, but a call that succeeded can be judged only once the watch is back.
        """
        view = self._claim_view
        for call, cause in list(self._awaiting_watch.items()):
            if (cause and view.is_broken) or all(map(view.is_shown, call.claims)):
                del self._awaiting_watch[call]
                if call.refusal and (cause := cause or call.reason_undone()):
                    self._publish([Refused(call.refusal, call.pod.uid, cause)])
        if self._awaiting_watch and not self._closed:
            asyncio.get_running_loop().call_later(WATCH_CHECK_SECONDS, self._check_claims)

    def _current(self, pod: Pod) -> Pod | None:
        seen = self._pods.get((pod.namespace, pod.name))
        return seen if isinstance(seen, Pod) and seen.uid == pod.uid else None

    def _node(self, name: str) -> Node | None:
        seen = self._nodes.get(("", name))
        return seen if isinstance(seen, Node) else None

    def _report_problem(self, call: APICall, cause: str) -> None:
        message = f"Cannot {call.purpose} pod {call.pod.full_name} ({cause})."
        self._problems.note(call.purpose, message, PROBLEM_SECONDS)

    def _report_lost_retry(self, message: str) -> None:
        self._problems.note("lost retry", message, PROBLEM_SECONDS)

    def _drop_event(self) -> None:
        self._dropped_events += 1
        message = f"The API server cannot keep up with events: {self._dropped_events:,} dropped."
        self._problems.note("dropped events", message, PROBLEM_SECONDS)


async def _wait_while(condition: Callable[[], object], at_most: float) -> None:
    deadline = time.monotonic() + at_most
    while condition() and time.monotonic() < deadline:
        await asyncio.sleep(POLL_SECONDS)
