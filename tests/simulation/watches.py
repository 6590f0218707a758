"""One term's watches. Each kind keeps its own order, and there is none between kinds."""

from collections import defaultdict, deque

from scheduler.cluster.port import Term, View
from scheduler.cluster.simulator.server import TYPES
from scheduler.core.api.events import Gone, Seen
from scheduler.core.api.objects.devices import ResourceClaim

END_OF_LIST = None


def kind_of(news):
    return type(news.object) if isinstance(news, Seen) else news.kind


def _name_of(each):
    return getattr(each, "name", each.key)


class Watches:
    def __init__(self, stage, truth):
        self._stage, self._truth = stage, truth
        self._coming = {}  # The pending events of each kind, each with its delivery time.
        self._shown = defaultdict(dict)
        self._unlisted = set(TYPES)
        self.lags = defaultdict(float)
        self.silent_until = defaultdict(float)
        self.stale_until = 0.0  # For a silence that the adapter notices.
        self._view = View.CURRENT
        self.seen_reserved = set()  # The UIDs that claims were shown to be reserved for.
        for kind in TYPES:
            self.relist(kind, seconds=stage.pick([0] * 25 + [1, 3]))

    def has_caught_up(self, kind):
        return kind not in self._coming

    def changed(self, news):
        kind = kind_of(news)
        self._coming.setdefault(kind, deque()).append((self._stage.clock() + self.lags[kind], news))

    def relist(self, kind, seconds):
        """Drop pending events and list the current objects, which take `seconds` to arrive."""
        shown = self._shown[kind]
        listed = sorted(self._truth.server.listed(kind), key=_name_of)
        absent = {_name_of(each): each.key for each in shown.values()}
        news = []
        for each in listed:
            if (key := absent.pop(_name_of(each), each.key)) != each.key:
                news.append(Gone(kind, key))
            if shown.get(each.key) != each:
                news.append(Seen(each))
        news += [*(Gone(kind, key) for key in absent.values()), END_OF_LIST]
        now, gap = self._stage.clock(), seconds / len(news)
        self._coming[kind] = deque((now + gap * n, each) for n, each in enumerate(news, 1))

    def take(self):
        now, taken = self._stage.clock(), []
        was_listing = bool(self._unlisted)
        kinds = [kind for kind in self._coming if self.silent_until[kind] <= now]
        self._stage.random.shuffle(kinds)
        for kind in kinds:
            coming = self._coming[kind]
            while coming and coming[0][0] <= now:
                taken += self._show(kind, coming.popleft()[1])
            if not coming:
                del self._coming[kind]
        if was_listing and not self._unlisted:
            taken.append(Term.SYNCED)
        if (view := View.STALE if now < self.stale_until else View.CURRENT) is not self._view:
            self._view = view
            taken.append(view)
        return taken

    def _show(self, kind, news):
        match news:
            case Seen(seen):
                self._shown[kind][seen.key] = seen
                if kind is ResourceClaim:
                    self.seen_reserved.update(each.uid for each in seen.reserved_for)
            case Gone(_, key):
                del self._shown[kind][key]
            case _:
                self._unlisted.discard(kind)
                return []
        return [news]
