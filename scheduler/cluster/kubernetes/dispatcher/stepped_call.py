"""The base class of calls in which each request depends on the answers to earlier ones."""

import time
from abc import abstractmethod
from collections.abc import Generator
from http import HTTPStatus
from typing import TypeVar

from scheduler.cluster.kubernetes.client.api import Answer, Request
from scheduler.cluster.kubernetes.dispatcher.api_call import APICall, Outcome
from scheduler.core.api.objects.pod import Pod

T = TypeVar("T")

Steps = Generator[Request, Answer, T]


class SteppedCall(APICall):
    """Its `steps` yield requests and receive their answers, or raise `CannotApplyError`.

    A request is repeated until its answer is definite, so it must be safe to send twice. A failure
    reaches the steps only once no earlier attempt can be applied, though one may have been.
    """

    outlives_pod = True

    def __init__(self, pod: Pod) -> None:
        super().__init__(pod)
        self._steps = self.steps()
        self._request: Request | None = None
        self._answer: Answer | None = None

    @abstractmethod
    def steps(self) -> Steps[None]: ...

    def request(self, current: Pod) -> Request | None:
        answer, self._answer = self._answer, None
        try:
            if answer:
                self._request = self._steps.send(answer)
            elif not self._request:
                self._request = next(self._steps)
        except StopIteration:
            return None
        return self._request

    def classify(self, answer: Answer) -> Outcome:
        outcome = super().classify(answer)
        if outcome in (Outcome.RETRY, Outcome.UNKNOWN):
            is_read = self._request is not None and self._request.method == "GET"
            return Outcome.RETRY if is_read else outcome
        if answer.ok:
            self.outcome_unknown = False
        elif self._must_repeat(answer):
            return Outcome.RETRY
        self._answer = answer
        return Outcome.CONTINUE

    def _must_repeat(self, refusal: Answer) -> bool:
        if refusal.status in (HTTPStatus.NOT_FOUND, HTTPStatus.CONFLICT):
            return False  # These answers also rule out every earlier attempt.
        if self.outcome_unknown and time.monotonic() < self.may_apply_until:
            return True
        return self.retry_if_refused and refusal.status != HTTPStatus.UNPROCESSABLE_ENTITY
