"""What all parts of one run share: the random generator, the clock and the trace."""

from random import Random

from tests.simulation.features import Features
from tests.support.stepping import FakeClock


class Stage:
    def __init__(self, seed):
        self.random = Random(seed)
        self.features = Features.of_seed(seed)
        self.pick = self.random.choice
        self.clock = FakeClock()
        self._trace = []

    def chance(self, odds):
        return self.random.random() < odds

    def some_of(self, things, odds):
        return [each for each in things if self.chance(odds)]

    def note(self, what, *details):
        self._trace.append((self.clock.now - FakeClock.now, what, details))

    def trace(self):
        return "\n".join(
            " ".join([f"{at:7.2f}", what, *map(str, details)]) for at, what, details in self._trace
        )

    def reached(self):
        return {what for _, what, _ in self._trace}
