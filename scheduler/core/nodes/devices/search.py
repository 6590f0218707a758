"""The search for devices on one node. A set of devices is an integer with one bit for each.

It finds the same first solution as kube-scheduler's depth-first search. It fails much sooner,
because it counts before it tries, tries combinations instead of permutations, and tries only one of
several devices that no request or constraint can tell apart.
"""

from collections.abc import Iterator
from functools import lru_cache

from msgspec import Struct

from scheduler.core.api.objects.devices import MAX_DEVICES_PER_CLAIM

MAX_STEPS = 10_000


class Option(Struct, frozen=True):
    """One alternative of a request."""

    candidates: int
    count: int
    admin_access: bool = False
    constraints: tuple[int, ...] = ()  # Indexes into `Problem.constraints`.


class Request(Struct, frozen=True):
    claim: int  # The requests of one claim are adjacent.
    options: tuple[Option, ...]


class Problem(Struct, frozen=True, cache_hash=True):
    """Nodes with identical devices have equal problems, and so share one search."""

    requests: tuple[Request, ...]
    # For each constraint, the sets of devices that agree in its attribute.
    constraints: tuple[tuple[int, ...], ...] = ()


class Choice(Struct, frozen=True):
    option: int
    devices: int


class Result(Struct, frozen=True):
    choices: tuple[Choice, ...] | None  # One for each request, or None if there is no solution.
    steps: int = 0

    @property
    def gave_up(self) -> bool:
        return self.steps > MAX_STEPS


@lru_cache(maxsize=16384)
def solve(problem: Problem, taken: int) -> Result:
    search = _Search(problem, taken)
    return Result(search.run(), search.steps)


class _Progress(Struct, frozen=True):
    """What the requests so far have used."""

    in_pod: int
    in_claim: int
    allowed: tuple[int, ...]  # By constraint, the devices that agree with those already chosen.


class _Search:
    def __init__(self, problem: Problem, taken: int) -> None:
        self._requests, self._constraints = problem.requests, problem.constraints
        self._taken = taken
        candidates = (each.candidates for request in self._requests for each in request.options)
        groups = (group for constraint in self._constraints for group in constraint)
        self._distinctions = {taken, *candidates, *groups}
        self.steps = 0

    def run(self) -> tuple[Choice, ...] | None:
        if not self._requests:
            return ()
        chosen: list[Choice] = []
        # A pod may have more requests than Python has stack frames, so this does not recurse.
        stack = [self._choices(0, _Progress(0, 0, tuple(map(sum, self._constraints))))]
        while stack and self.steps <= MAX_STEPS:
            del chosen[len(stack) - 1 :]
            if not (found := next(stack[-1], None)):
                stack.pop()
                continue
            chosen.append(found[0])
            if len(chosen) == len(self._requests):
                return tuple(chosen)
            stack.append(self._choices(len(chosen), found[1]))
        return None

    def _choices(self, index: int, before: _Progress) -> Iterator[tuple[Choice, _Progress]]:
        request = self._requests[index]
        if index and request.claim != self._requests[index - 1].claim:
            before = _Progress(before.in_pod, 0, before.allowed)
        if not self._enough_are_left(index, before):
            return
        for number, option in enumerate(request.options):
            if before.in_claim.bit_count() + option.count > MAX_DEVICES_PER_CLAIM:
                continue
            usable = self._usable(option, before)
            for devices in self._combinations(usable, option.count, option, before.in_pod):
                allowed = list(before.allowed)
                for constraint in option.constraints:
                    allowed[constraint] = self._agreeing(constraint, devices)
                after = _Progress(
                    before.in_pod | devices, before.in_claim | devices, tuple(allowed)
                )
                yield Choice(number, devices), after

    def _enough_are_left(self, index: int, before: _Progress) -> bool:
        """Count for each remaining request, and for all of them together."""
        claim, wanted, supply = self._requests[index].claim, 0, 0
        of_a_later_claim = _Progress(before.in_pod, 0, before.allowed)
        for request in self._requests[index:]:
            self.steps += 1
            progress = before if request.claim == claim else of_a_later_claim
            counts = []
            for option in request.options:
                if (usable := self._usable(option, progress)).bit_count() >= option.count:
                    counts.append(0 if option.admin_access else option.count)
                    supply |= 0 if option.admin_access else usable
            if not counts:
                return False
            wanted += min(counts)
        return wanted <= supply.bit_count()

    def _usable(self, option: Option, before: _Progress) -> int:
        unavailable = before.in_claim if option.admin_access else before.in_pod | self._taken
        usable = option.candidates & ~unavailable
        for constraint in option.constraints:
            usable &= before.allowed[constraint]
        return usable

    def _combinations(self, usable: int, count: int, option: Option, in_pod: int) -> Iterator[int]:
        if not count:
            yield 0
            return
        while usable.bit_count() >= count and self.steps <= MAX_STEPS:
            self.steps += 1
            first = usable & -usable
            rest = usable ^ first
            for constraint in option.constraints:
                rest &= self._agreeing(constraint, first)
            for others in self._combinations(rest, count - 1, option, in_pod):
                yield first | others
            # Any combination with a device that is like the first has now been tried in effect.
            alike = usable
            for devices in (in_pod, *self._distinctions):
                alike &= devices if devices & first else ~devices
            usable &= ~alike

    def _agreeing(self, constraint: int, devices: int) -> int:
        return next(group for group in self._constraints[constraint] if group & devices)
