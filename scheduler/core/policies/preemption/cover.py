"""The least harmful set of units that frees enough. Arithmetic only."""

from collections.abc import Callable, Mapping, Sequence
from itertools import chain, combinations, islice

from scheduler.core.policies.preemption.victims import Unit, harm_of
from scheduler.core.resources import Resources, covers, total

# The exact answer is NP-hard. Past this many combinations the greedy one stands.
_MOST_COMBINATIONS = 1000


def cover(
    lacking: Resources, frees: Mapping[Unit, Resources], allowed: Callable[[Sequence[Unit]], bool]
) -> list[Unit] | None:
    """`frees` lists the least harmful units first."""
    willing = {unit: freed for unit, freed in frees.items() if not unit.harm.opted_out}
    for offer in (willing, frees) if len(willing) < len(frees) else (frees,):
        if (greedy := _greedy(lacking, offer, allowed)) is not None:
            return _improve(greedy, lacking, offer, allowed)
    return None


def gain(lacking: Resources, freed: Resources) -> float:
    return sum(min(freed.get(resource, 0), amount) / amount for resource, amount in lacking.items())


def _greedy(
    lacking: Resources, frees: Mapping[Unit, Resources], allowed: Callable[[Sequence[Unit]], bool]
) -> list[Unit] | None:
    chosen: list[Unit] = []
    left, offer = dict(lacking), dict(frees)
    while left:
        gains = {unit: gain(left, freed) / unit.harm.pods for unit, freed in offer.items()}
        for unit in sorted(filter(gains.get, offer), key=lambda unit: -gains[unit]):
            freed = offer.pop(unit)
            if allowed([*chosen, unit]):
                break
        else:
            return None
        chosen.append(unit)
        left = {r: rest for r, amount in left.items() if (rest := amount - freed.get(r, 0)) > 0}
    for unit in sorted(chosen, key=lambda unit: unit.harm, reverse=True):
        if covers(total(frees[other] for other in chosen if other is not unit), lacking):
            chosen.remove(unit)
    return chosen


def _improve(
    best: list[Unit],
    lacking: Resources,
    frees: Mapping[Unit, Resources],
    allowed: Callable[[Sequence[Unit]], bool],
) -> list[Unit]:
    pods = harm_of(best).pods
    fewer = chain.from_iterable(combinations(frees, size) for size in range(1, pods))
    for units in islice(fewer, _MOST_COMBINATIONS):
        enough = covers(total(frees[unit] for unit in units), lacking)
        if enough and harm_of(units) < harm_of(best) and allowed(units):
            best = list(units)
    return best
