"""One attempt at a write, and the care that an unknown outcome calls for."""

import time
from http import HTTPStatus

import msgspec
from msgspec.structs import replace

from scheduler.cluster.kubernetes.api import Answer, Api, Request
from scheduler.cluster.kubernetes.errands import Errand, Outcome
from scheduler.cluster.kubernetes.pacing import Pacing


class Courier:
    def __init__(self, api: Api, pacing: Pacing) -> None:
        self._api = api
        self._seconds = pacing.write_seconds

    async def attempt(self, errand: Errand, request: Request) -> tuple[Outcome, Answer]:
        """A refusal is returned only when no attempt has landed and none still can."""
        errand.attempts += 1
        # Told our deadline, the server abandons the write then too, which is what ends a doubt.
        timed = replace(request, path=f"{request.path}?timeout={self._seconds}s")
        answer = await self._api.send(timed, self._seconds + 1)
        outcome = errand.judge(answer)
        if outcome is Outcome.UNKNOWN:
            errand.in_doubt = True
            errand.doubt_ends = time.monotonic() + 2 * self._seconds
        elif outcome in (Outcome.REFUSED, Outcome.BARRED) and errand.in_doubt and errand.refusal:
            outcome = await self._look_for_earlier_attempt(errand, outcome)
        return outcome, answer

    async def _look_for_earlier_attempt(self, errand: Errand, refusal: Outcome) -> Outcome:
        # Settled before looking, or the attempt could land between the look and the verdict.
        too_late = refusal is Outcome.BARRED or time.monotonic() >= errand.doubt_ends
        found = await self._api.send(Request("GET", errand.evidence()), self._seconds)
        try:
            if found.ok and errand.shows_in(found.body):
                return Outcome.LANDED
        except msgspec.DecodeError:
            return Outcome.LATER
        if too_late and (found.ok or found.status == HTTPStatus.NOT_FOUND):
            return refusal
        return Outcome.LATER
