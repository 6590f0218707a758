"""Sends one attempt of an API call, and resolves earlier attempts whose outcome is unknown."""

import time
from http import HTTPStatus

import msgspec
from msgspec.structs import replace

from scheduler.cluster.kubernetes.client import protobuf
from scheduler.cluster.kubernetes.client.api import NOT_SENT, Answer, Api, Request
from scheduler.cluster.kubernetes.dispatcher.api_call import APICall, Outcome
from scheduler.cluster.kubernetes.election.lease_guard import LeaseGuard
from scheduler.cluster.kubernetes.pacing import Pacing

# This replaces a success that is not JSON, such as a proxy's login page. If that counted as a
# success, the pod would stay assumed on its node for ever.
_NOT_FROM_API_SERVER = Answer(HTTPStatus.BAD_GATEWAY, b"the answer is not the API server's")


class Sender:
    def __init__(self, api: Api, pacing: Pacing, lease_guard: LeaseGuard) -> None:
        self._api, self._lease_guard = api, lease_guard
        self._seconds = pacing.write_seconds

    async def attempt(self, call: APICall, request: Request) -> tuple[Outcome, Answer]:
        """Send the call once. A refusal is returned only if no attempt was or can be applied."""
        call.attempts += 1
        if reason_to_cancel := call.reason_to_cancel():
            outcome, answer = Outcome.REFUSED, Answer(NOT_SENT, reason_to_cancel.encode())
        else:
            # Send our deadline as the request's timeout, so that a write that we gave up on cannot
            # be applied later.
            send_by, seconds = self._lease_guard.permit(self._seconds)
            timed = replace(request, path=f"{request.path}?timeout={seconds:g}s", send_by=send_by)
            answer = await self._api.send(timed, seconds + 1)
            if answer.ok and not answer.body.startswith((b"{", protobuf.PREFIX)):
                answer = _NOT_FROM_API_SERVER
            outcome = call.classify(answer)
        if outcome is Outcome.UNKNOWN:
            call.outcome_unknown = True
            call.may_apply_until = time.monotonic() + 2 * self._seconds
        elif outcome is Outcome.REFUSED and call.retry_if_refused:
            outcome = Outcome.RETRY
        elif (
            outcome in (Outcome.REFUSED, Outcome.REFUSED_FINAL)
            and call.outcome_unknown
            and call.refusal
        ):
            outcome = await self._look_for_earlier_attempt(call, outcome)
        return outcome, answer

    async def _look_for_earlier_attempt(self, call: APICall, refusal: Outcome) -> Outcome:
        # Check the time before the read. Otherwise an earlier attempt could be applied between the
        # read and the check, and we would report a refusal for it.
        cannot_apply = refusal is Outcome.REFUSED_FINAL or time.monotonic() >= call.may_apply_until
        found = await self._api.send(Request("GET", call.object_path()), self._seconds)
        try:
            if found.ok and call.is_applied_in(found.body):
                return Outcome.APPLIED
        except msgspec.DecodeError:
            return Outcome.RETRY
        if cannot_apply and (found.ok or found.status == HTTPStatus.NOT_FOUND):
            return refusal
        return Outcome.RETRY
