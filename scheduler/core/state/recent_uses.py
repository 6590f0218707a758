"""The recent use of the queues and users that `fairshare.halflife` orders."""

from collections.abc import Iterable, Iterator, Mapping

from msgspec.structs import replace

from scheduler.core.api.config import paths_to_root
from scheduler.core.api.fair_share import HALF_LIVES_KEPT, Amounts, RecentUse, weight_of
from scheduler.core.api.past_use import PastUse
from scheduler.core.api.properties import Policy
from scheduler.core.api.resources import Resources, total
from scheduler.core.state.queue import Lifecycle, Queue
from scheduler.core.state.task import Application, Task

# A half-life and a queue's path. It has no `Queue`, because a dynamic one is removed while idle.
_Level = tuple[float, str]
# For each level, the use of each user, and under None that of the whole queue.
Uses = dict[_Level, dict[str | None, RecentUse]]


class RecentUses:
    def __init__(self) -> None:
        self._uses: Uses = {}
        self._settings: frozenset[tuple[float, str, bool]] = frozenset()
        self.unread: float | None = None  # When counting began, until the ledger's part is added.
        self._forgot_at = 0.0

    @property
    def half_lives(self) -> frozenset[float]:
        return frozenset(half_life for half_life, _, _ in self._settings)

    def of_queue(self, queue: Queue, now: float) -> RecentUse:
        return self._get((queue.half_life_among_siblings, queue.path), None, now)

    def of_user(self, leaf: Queue, user: str, now: float) -> RecentUse:
        return self._get((leaf.policy.half_life_of_users, leaf.path), user, now)

    def users_of(self, leaf: Queue) -> Mapping[str, RecentUse]:
        uses = self._uses.get((leaf.policy.half_life_of_users, leaf.path), {})
        return {user: use for user, use in uses.items() if user is not None}

    def configure(self, queues: Iterable[Queue], now: float) -> None:
        """Follow the half-lives. Each is left using nothing, so add the running pods again."""
        if (settings := frozenset(_settings(queues))) != self._settings:
            self._settings, self._uses, self.unread = settings, {}, now if settings else None
        for uses in self._uses.values():
            uses.update({who: replace(use.as_of(now), using={}) for who, use in uses.items()})

    def change_use(self, app: Application, by: Resources, now: float) -> None:
        for level, who in _ordered_by_its_use(app):
            use = self._get(level, who, now)
            self._uses.setdefault(level, {})[who] = replace(use, using=total([use.using, by]))
        self._forget_old_use(now)

    def add_past(self, past: PastUse, running: Iterable[Task], now: float) -> None:
        if self.unread != past.until:
            return
        self.unread = None
        for half_life, averages in past.averages.items():
            weight = 0.5 ** ((now - past.until) / half_life)
            for (leaf, user), average in averages.items():
                self._add((half_life, leaf), user, average, weight, now)
                for path in paths_to_root(leaf):
                    self._add((half_life, path), None, average, weight, now)
        for task in running:
            if (since := max(past.recorded_until, task.since)) < past.until:
                for level, who in _ordered_by_its_use(task.app):
                    weight = weight_of(level[0], since, past.until, now)
                    self._add(level, who, task.cost, weight, now)

    def copy(self) -> Uses:
        return {level: dict(uses) for level, uses in self._uses.items()}

    def load(self, saved: Uses, now: float) -> None:
        """Take over the averages of another core."""
        self.unread = None
        for level, uses in saved.items():
            for who, use in uses.items():
                self._add(level, who, use.as_of(now).average, 1, now)

    def _get(self, level: _Level, who: str | None, now: float) -> RecentUse:
        use = self._uses.get(level, {}).get(who)
        return use.as_of(now) if use else RecentUse(level[0], now)

    def _add(self, level: _Level, who: str | None, more: Amounts, times: float, now: float) -> None:
        self._uses.setdefault(level, {})[who] = self._get(level, who, now).plus(more, times)

    def _forget_old_use(self, now: float) -> None:
        """Users and dynamic queues come and go, so once an hour the long idle ones are dropped."""
        if now < self._forgot_at + 3600:
            return
        self._forgot_at = now
        for level, uses in list(self._uses.items()):
            oldest = now - HALF_LIVES_KEPT * level[0]
            self._uses[level] = {who: u for who, u in uses.items() if u.using or u.at > oldest}
            if not self._uses[level]:
                del self._uses[level]


def _ordered_by_its_use(app: Application) -> Iterator[tuple[_Level, str | None]]:
    if half_life := app.queue.policy.half_life_of_users:
        yield (half_life, app.queue.path), app.user
    for queue in app.queue.path_to_root:
        if half_life := queue.half_life_among_siblings:
            yield (half_life, queue.path), None


def _settings(queues: Iterable[Queue]) -> Iterator[tuple[float, str, bool]]:
    """Everything in the configuration that decides whose use is remembered, and for how long."""
    for queue in queues:
        if queue.lifecycle is Lifecycle.CONFIGURED:
            if queue.policy.half_life and (queue.is_parent or queue.policy.fair):
                yield queue.policy.half_life, queue.path, queue.policy.fair
            template = queue.spec.template
            if template and (half_life := Policy.of(template.properties).half_life_of_users):
                yield half_life, f"{queue.path}.*", True
