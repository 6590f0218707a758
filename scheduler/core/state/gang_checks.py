"""When the cycle must next check each gang's members and placeholders."""

import math

from scheduler.core.state.journal import Journal
from scheduler.core.state.task import Gang


class GangChecks:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._due_at: dict[Gang, float] = {}
        # The started gangs that are broken, or have changed since that was last ruled out.
        self.may_be_broken: dict[Gang, None] = {}

    def __len__(self) -> int:
        return len(self._due_at) + len(self.may_be_broken)

    @property
    def next_due(self) -> float:
        return min(self._due_at.values(), default=math.inf)

    def note_change(self, gang: Gang | None) -> None:
        """A pod has changed. If it has a gang, check that in the next cycle."""
        if gang:
            self._due_at[gang] = self._journal.now
            self._journal.applications.add(gang.app.key)

    def check_at(self, gang: Gang, moment: float) -> None:
        self._due_at[gang] = moment

    def mark_checked(self, gang: Gang) -> None:
        self._due_at.pop(gang, None)

    def forget(self, gang: Gang) -> None:
        self._due_at.pop(gang, None)
        self.may_be_broken.pop(gang, None)

    def due(self) -> list[Gang]:
        return [gang for gang, moment in self._due_at.items() if moment <= self._journal.now]
