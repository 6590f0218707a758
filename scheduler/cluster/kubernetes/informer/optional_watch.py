"""Watches a kind that the cluster may not serve, or may not let us read, for as long as it can."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from http import HTTPStatus

from scheduler.cluster.decode import OPTIONAL_KINDS, Kind
from scheduler.cluster.kubernetes.client.api import Answer
from scheduler.cluster.kubernetes.informer.discovery import Discovery, DiscoveryError
from scheduler.cluster.kubernetes.informer.reflector import Reflector
from scheduler.cluster.kubernetes.pacing import Pacing
from scheduler.cluster.kubernetes.problems import Problems
from scheduler.cluster.port import Update
from scheduler.core.api.events import Gone, Seen
from scheduler.core.api.objects.devices import DeviceKind
from scheduler.core.api.objects.workloads import OptionalKind, UnwatchedKind

log = logging.getLogger(__name__)

# An API server that has just started may answer 403 or 404 until it has loaded its roles and CRDs.
# So a kind that has been listed is given up only after this many refusals in a row.
REFUSALS_TO_GIVE_UP = 3


class OptionalWatch:
    """Publishes the kind's objects, or else an `UnwatchedKind` that says why there are none."""

    def __init__(
        self,
        kind: OptionalKind,
        discovery: Discovery,
        new_reflector: Callable[[Kind, Callable[[bool], None]], Reflector],
        publish: Callable[[Sequence[Update]], None],
        problems: Problems,
        pacing: Pacing,
    ) -> None:
        self.kind = kind
        self.is_unserved = False
        self.has_outcome = asyncio.Event()  # The objects or an `UnwatchedKind` have been published.
        self._discovery, self._new_reflector = discovery, new_reflector
        self._publish, self._problems, self._pacing = publish, problems, pacing
        self._reason = ""  # That of the published `UnwatchedKind`, if there is one.
        self._was_forbidden = False

    async def run(self) -> None:
        """Runs until cancelled."""
        while True:
            try:
                served = await self._discovery.first_served(OPTIONAL_KINDS[self.kind])
            except DiscoveryError as error:
                self.report_if_no_outcome(f"the API server did not say if it serves them: {error}")
            else:
                self.is_unserved = served is None
                if served:
                    await self._follow(served)
                else:
                    self._mark_unserved()
            await asyncio.sleep(self._pacing.discovery_seconds)

    def report_if_no_outcome(self, cause: str) -> None:
        """Report that the first list is late, so that scheduling can begin without it."""
        if not self.has_outcome.is_set():
            reason = f"{self.kind} have not been listed yet ({cause})"
            self._mark_unwatched(reason)
            self._report_problem(reason)

    async def _follow(self, served: Kind) -> None:
        """List and watch one API version, until the server refuses to."""
        reflector = self._new_reflector(served, self._on_health)
        # If only `watch` is forbidden, listing first would bring the objects back on every attempt.
        refusal = await reflector.probe_watch() if self._was_forbidden else None
        if not refusal or refusal.status != HTTPStatus.FORBIDDEN:
            refusal = await self._run_until_refused(reflector)
        if refusal.status == HTTPStatus.FORBIDDEN:
            self._was_forbidden = True
            reason = f"the scheduler is not allowed to list and watch {self.kind}"
            self._mark_unwatched(reason)
            self._report_problem(reason)
        else:
            self._mark_unserved()
        reflector.discard()

    async def _run_until_refused(self, reflector: Reflector) -> Answer:
        refusals = 0
        while True:
            failure = await reflector.list_and_watch(on_listed=self._mark_watched)
            if failure and failure.status in (HTTPStatus.FORBIDDEN, HTTPStatus.NOT_FOUND):
                refusals += 1
                if refusals >= REFUSALS_TO_GIVE_UP or not reflector.listed.is_set():
                    return failure
                self._on_health(False)
                await asyncio.sleep(self._pacing.discovery_seconds)
                continue
            refusals = 0
            if failure:
                if not reflector.listed.is_set():
                    self._mark_unwatched(f"{self.kind} cannot be listed ({failure})")
                await reflector.recover(failure)

    def _on_health(self, healthy: bool) -> None:
        """A gang's size may be a little old, but an old view of claims gives one device twice."""
        if not isinstance(self.kind, DeviceKind):
            return
        if healthy:
            self._mark_watched()
        elif not self._reason:
            self._mark_unwatched(f"the watch of {self.kind} has failed and not yet recovered")

    def _mark_watched(self) -> None:
        if self._reason:
            log.info("Now watching %s.", self.kind)
        self._withdraw_reason()

    def _withdraw_reason(self) -> None:
        if self._reason:
            self._publish([Gone(UnwatchedKind, self.kind)])
        self._reason, self._was_forbidden = "", False
        self._problems.clear(self.kind)
        self.has_outcome.set()

    def _mark_unserved(self) -> None:
        if self.kind is DeviceKind.TAINT_RULES:
            self._withdraw_reason()  # Such a cluster has no rules to miss.
        else:
            self._mark_unwatched(f"the cluster does not serve {self.kind}")
        self._problems.clear(self.kind)  # This is a problem only if pods need the kind.

    def _mark_unwatched(self, reason: str) -> None:
        if reason != self._reason:
            self._reason = reason
            self._publish([Seen(UnwatchedKind(self.kind, reason))])
        self.has_outcome.set()

    def _report_problem(self, reason: str) -> None:
        is_device = isinstance(self.kind, DeviceKind)
        which = "that claim devices" if is_device else f"whose gang's size is in {self.kind}"
        self._problems.note(self.kind, f"Pods {which} wait: {reason}.")
