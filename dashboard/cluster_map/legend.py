"""The kinds of cell on the map, and which queues get a colour of their own."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from string import ascii_uppercase
from zlib import crc32

from scheduler.core.api.resources import total
from scheduler.models.base import paths_from_root
from scheduler.services.capacity import AcceleratorCounts

COLOURS = 8  # map.css has this many.
# With more queues than this, too much of the map would be "Other queues", so parents stand in.
_MOST_QUEUES = 2 * COLOURS


@dataclass(frozen=True)
class Kind:
    style: str  # Its class in map.css.
    caption: str
    letter: str = ""  # Tells a queue apart without its colour.


OTHER_QUEUES = Kind("other-queues", "Other queues")
# By the field of `AcceleratorCounts`, in the order in which a node's cells are drawn.
STATES = {
    "other_teams": Kind("other-teams", "Other teams"),
    "other_schedulers": Kind("other-schedulers", "Other schedulers"),
    "reserved": Kind("reserved", "Reserved"),
    "stranded": Kind("stranded", "Stranded"),
    "unavailable": Kind("unavailable", "Unavailable"),
    "free": Kind("free", "Free"),
}


class Legend:
    def __init__(
        self, totals: Iterable[AcceleratorCounts], sees: Callable[[str], bool], focus: str = ""
    ) -> None:
        """With a `focus`, only that queue and those below it get colours."""
        totals = list(totals)
        by_leaf = total(counts.by_queue for counts in totals)
        in_focus = [leaf for leaf in by_leaf if not focus or focus in paths_from_root(leaf)]
        shown_as = _shown_as(in_focus, sees, focus)
        use = total({shown_as[leaf]: by_leaf[leaf]} for leaf in in_focus)
        queues = _coloured(sorted(use, key=lambda path: (-use[path], path))[:COLOURS])
        self._kind_of_leaf = {
            leaf: queues.get(shown_as.get(leaf, ""), OTHER_QUEUES) for leaf in by_leaf
        }
        self.kinds = [*queues.values(), OTHER_QUEUES, *STATES.values()]
        self._counts: Counter[Kind] = Counter()
        for counts in totals:
            self._counts.update(dict(self.runs(counts)))

    @property
    def entries(self) -> list[tuple[Kind, int]]:
        """Each kind that is on the map, with its number of cells."""
        return [(kind, self._counts[kind]) for kind in self.kinds if self._counts[kind]]

    def runs(self, counts: AcceleratorCounts) -> Iterator[tuple[Kind, int]]:
        """Each kind of cell that these accelerators have, and how many."""
        used: dict[Kind, int] = {}
        for leaf, count in counts.by_queue.items():
            kind = self._kind_of_leaf[leaf]
            used[kind] = used.get(kind, 0) + count
        yield from used.items()
        for field, kind in STATES.items():
            if count := getattr(counts, field):
                yield kind, count


def _shown_as(leaves: list[str], sees: Callable[[str], bool], focus: str) -> Mapping[str, str]:
    """The queue that stands for each leaf: itself or, if there are too many, an ancestor."""
    shown_as = {leaf: leaf for leaf in leaves}
    depth = max((leaf.count(".") for leaf in leaves), default=0)
    while len(set(shown_as.values())) > _MOST_QUEUES and depth > focus.count(".") + 1:
        depth -= 1
        higher = {leaf: next(filter(sees, paths_from_root(leaf)[depth:]), leaf) for leaf in leaves}
        if len(set(higher.values())) == 1:
            break
        shown_as = higher
    return shown_as


def _coloured(paths: Iterable[str]) -> dict[str, Kind]:
    """A colour follows from the path, so that a queue tends to keep it as others come and go."""
    taken: dict[int, str] = {}
    for path in sorted(paths):
        colour = crc32(path.encode()) % COLOURS
        while colour in taken:
            colour = (colour + 1) % COLOURS
        taken[colour] = path
    return {
        path: Kind(f"queue-{colour}", path, ascii_uppercase[colour])
        for colour, path in sorted(taken.items())
    }
