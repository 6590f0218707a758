import itertools
import random

import pytest

from scheduler.core.nodes.devices.search import MAX_STEPS, Choice, Option, Problem, Request, solve


def first(count):
    return (1 << count) - 1


def bits(devices):
    return [1 << number for number in range(devices.bit_length()) if devices >> number & 1]


def exhaustive(problem, taken, chosen=()):
    """Try every combination in order, with no shortcut."""
    if len(chosen) == len(problem.requests):
        return chosen
    request = problem.requests[len(chosen)]
    earlier = list(zip(problem.requests, chosen, strict=False))
    for number, option in enumerate(request.options):
        blocking = [c for r, c in earlier if r.claim == request.claim or not option.admin_access]
        unavailable = {bit for choice in blocking for bit in bits(choice.devices)}
        unavailable |= set() if option.admin_access else set(bits(taken))
        usable = [bit for bit in bits(option.candidates) if bit not in unavailable]
        for devices in itertools.combinations(usable, option.count):
            more = (*chosen, Choice(number, sum(devices)))
            if agrees(problem, more) and (found := exhaustive(problem, taken, more)):
                return found
    return None


def agrees(problem, chosen):
    for number, groups in enumerate(problem.constraints):
        devices = 0
        for request, choice in zip(problem.requests, chosen, strict=False):
            devices |= choice.devices * (number in request.options[choice.option].constraints)
        if devices and all(devices & ~group for group in groups):
            return False
    return True


def random_problem(chance):
    def option():
        candidates = chance.choice([first(6), chance.getrandbits(6) | chance.getrandbits(6)])
        constraints = tuple(number for number in range(2) if chance.random() < 0.3)
        return Option(candidates, chance.randint(1, 2), chance.random() < 0.15, constraints)

    def constraint():
        values = [chance.randrange(4) for _ in range(6)]
        groups = (sum(1 << n for n in range(6) if values[n] == value) for value in range(3))
        return tuple(filter(None, groups))

    claims = sorted(chance.randrange(2) for _ in range(chance.randint(1, 3)))
    requests = (Request(c, tuple(option() for _ in range(chance.randint(1, 2)))) for c in claims)
    return Problem(tuple(requests), (constraint(), constraint()))


def test_the_shortcuts_find_the_same_first_solution_as_trying_everything():
    chance, solved = random.Random(1), 0
    for _ in range(1500):
        problem, taken = random_problem(chance), chance.getrandbits(6) & chance.getrandbits(6)
        choices = solve(problem, taken).choices
        assert choices == exhaustive(problem, taken), (problem, taken)
        solved += choices is not None
    assert 300 < solved < 1400


@pytest.mark.parametrize("counts", [[10], [5, 5], [1] * 10], ids=str)
def test_ten_of_nine_fails_by_counting(counts):
    result = solve(Problem(tuple(Request(0, (Option(first(9), n),)) for n in counts)), 0)
    assert (result.choices, result.steps) == (None, len(counts))


def test_like_devices_are_tried_as_one():
    halves = (first(16), first(16) << 16)
    result = solve(Problem((Request(0, (Option(first(32), 17, False, (0,)),)),), (halves,)), 0)
    assert (result.choices, result.steps) == (None, 2)


def test_a_hard_search_stops_at_its_bound():
    chance = random.Random(1)
    wide = [Request(n, (Option(chance.getrandbits(60), 3),)) for n in range(10)]
    rivals = [Request(10 + n, (Option(3 << 60, 1),)) for n in range(3)]
    result = solve(Problem((*wide, *rivals)), 0)
    assert (result.choices, result.gave_up) == (None, True)
    assert result.steps < MAX_STEPS + 20
