"""Leader election by a Lease."""

import asyncio
import math
import random
import time
from collections.abc import Callable
from http import HTTPStatus
from urllib.parse import quote

import msgspec
from msgspec import Struct, field

from scheduler.cluster.kubernetes.api import Answer, Api, Request, garbled
from scheduler.cluster.kubernetes.problems import Problems
from scheduler.cluster.kubernetes.times import to_the_microsecond

RELEASE_SECONDS = 0.5
JITTER = 1.2


class LeaseTimings(Struct, frozen=True):
    """In seconds."""

    duration: float = 15.0  # How long a standby waits for a silent leader.
    renew_deadline: float = 10.0  # How long a leader acts without renewing.
    retry_period: float = 2.0

    def __post_init__(self) -> None:
        if not math.inf > self.duration > self.renew_deadline > JITTER * self.retry_period > 0:
            raise ValueError(
                f"The Lease's duration ({self.duration:g} s) must exceed its renew deadline "
                f"({self.renew_deadline:g} s), and that {JITTER} times its retry period "
                f"({self.retry_period:g} s), which must be positive."
            )


class Tenure(Struct):
    """The right to write. The server does not check it, so each writer must."""

    ends: float = 0.0

    @property
    def left(self) -> float:
        return self.ends - time.monotonic()


class _Spec(Struct, frozen=True, rename="camel"):
    holder_identity: str = ""
    lease_duration_seconds: int = 0
    acquire_time: str | None = None
    renew_time: str | None = None
    lease_transitions: int = 0


class _Lease(Struct):
    metadata: dict[str, object]
    spec: _Spec = field(default_factory=_Spec)


class Candidate:
    """Campaigns for the Lease, and tells `on_change` of each tenure, or None when it ends."""

    def __init__(
        self,
        name: str,
        namespace: str,
        identity: str,
        timings: LeaseTimings,
        on_change: Callable[[Tenure | None], None],
    ) -> None:
        self.problems = Problems()
        self._name, self._namespace, self._identity = name, namespace, identity
        self._timings = timings
        self._on_change = on_change
        self._leases = f"/apis/coordination.k8s.io/v1/namespaces/{quote(namespace, '')}/leases"
        self._path = f"{self._leases}/{quote(name, '')}"
        self._tenure: Tenure | None = None
        self._seen, self._seen_at = _Spec(), 0.0

    async def campaign(self, api: Api) -> None:
        """Runs until cancelled."""
        timings = self._timings
        while True:
            try:
                await self._try(api)
            except msgspec.DecodeError as error:
                self._complain(garbled(error))
            if self._tenure is None:
                await asyncio.sleep(timings.retry_period * random.uniform(1, JITTER))
            else:
                await asyncio.sleep(min(timings.retry_period, self._tenure.left))
            if self._is_overdue():
                self._step_down()

    async def release(self, api: Api) -> None:
        """Let a standby take over at once."""
        if self._tenure is None:
            return
        self._step_down()
        for _ in range(2):  # A renewal that was cancelled may land in between.
            answer = await api.send(Request("GET", self._path), RELEASE_SECONDS)
            if not answer.ok:
                return
            lease = msgspec.json.decode(answer.body, type=_Lease)
            if lease.spec.holder_identity != self._identity:
                return
            lease.spec = _Spec("", 1, lease_transitions=lease.spec.lease_transitions)
            answer = await api.send(Request("PUT", self._path, lease), RELEASE_SECONDS)
            if answer.status != HTTPStatus.CONFLICT:
                return

    async def _try(self, api: Api) -> None:
        """Take or renew the Lease, if we may."""
        answer = await api.send(Request("GET", self._path), self._patience())
        if answer.ok:
            lease = msgspec.json.decode(answer.body, type=_Lease)
            request = Request("PUT", self._path, lease)
            if lease.spec != self._seen:
                self._seen, self._seen_at = lease.spec, time.monotonic()
        elif answer.status == HTTPStatus.NOT_FOUND:
            # Its last holder may not know yet that it was deleted, so what we saw still counts.
            lease = _Lease({"name": self._name})
            request = Request("POST", self._leases, lease)
        else:
            self._complain(answer)
            return

        if lease.spec.holder_identity != self._identity or self._is_overdue():
            self._step_down()
            if self._is_taken():
                self.problems.clear("lease")
                return
        lease.spec = self._claim(lease.spec)
        sent = time.monotonic()
        answer = await api.send(request, self._patience())
        if answer.ok:
            self.problems.clear("lease")
            self._lead_until(sent + self._timings.renew_deadline)
        elif answer.status != HTTPStatus.CONFLICT:
            self._complain(answer)

    def _is_overdue(self) -> bool:
        return self._tenure is not None and self._tenure.left <= 0

    def _is_taken(self) -> bool:
        # The holder's clock may be wrong, so only how long the record has stood still counts.
        return (
            self._seen.holder_identity not in ("", self._identity)
            and time.monotonic() < self._seen_at + self._seen.lease_duration_seconds
        )

    def _claim(self, old: _Spec) -> _Spec:
        now = to_the_microsecond(time.time())
        renewal = old.holder_identity == self._identity
        takeover = not renewal and old != _Spec()
        return _Spec(
            holder_identity=self._identity,
            lease_duration_seconds=math.ceil(self._timings.duration),
            acquire_time=old.acquire_time if renewal else now,
            renew_time=now,
            lease_transitions=old.lease_transitions + takeover,
        )

    def _patience(self) -> float:
        """Short enough to try again after a request that hangs, and to step down on time."""
        patience = self._timings.renew_deadline / 2
        return max(min(patience, self._tenure.left), 0.01) if self._tenure else patience

    def _lead_until(self, end: float) -> None:
        if self._tenure is None:
            self._tenure = Tenure(end)
            self._on_change(self._tenure)
        else:
            self._tenure.ends = end

    def _step_down(self) -> None:
        if self._tenure:
            self._tenure.ends = 0.0
            self._tenure = None
            self._on_change(None)

    def _complain(self, answer: Answer) -> None:
        lease = f"{self._namespace}/{self._name}"
        self.problems.note("lease", f"The Lease {lease} cannot be taken or renewed ({answer}).")
