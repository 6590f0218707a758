"""Chooses the domains for a gang, from an estimate of how many members each node holds.

The estimate only sets the order in which domains are tried. Packing then runs every filter.
"""

from collections.abc import Iterator

import numpy as np
from msgspec import Struct

from scheduler.core.framework.domains import Levels
from scheduler.core.nodes.columns import Column, Mask, Scores
from scheduler.core.nodes.domain_tree import DomainTree

_MAX_COMPARED = 64


class MemberCounts(Struct, frozen=True):
    """How many members each node holds."""

    possible: Column
    now: Column  # This is less if the gang would have to wait for pods to end.

    def within(self, nodes: Mask) -> "MemberCounts":
        return MemberCounts(self.possible * nodes, self.now * nodes)


def domains_that_hold(
    levels: Levels, level: int, capacity: MemberCounts, least: int, wanted: int
) -> Iterator[Mask]:
    """The domains of a level that hold at least `least` members, the best for `wanted` first.

    The best is the one that is closest to having room now, then the one in which the gang takes the
    fewest domains of its preferred level, and then the smallest.
    """
    tree, column = levels.tree, levels.tree.groupings[level].column
    capacity = capacity.within(tree.labelled(level))
    possible, now = (np.bincount(column, each) for each in (capacity.possible, capacity.now))
    domains = np.flatnonzero(possible >= least)
    lacking_now, too_small = np.maximum(wanted - now[domains], 0), possible[domains] < wanted
    domains = domains[np.lexsort((possible[domains], lacking_now, too_small))]
    if level < levels.preferred:
        preferred = tree.groupings[levels.preferred].column

        def key(domain: int) -> tuple[bool, float, int]:
            slots = np.flatnonzero((column == domain) & (capacity.possible > 0))
            parts = fill(tree, level + 1, slots, capacity.possible, wanted)
            used = len({preferred[part[0]] for part, _ in parts})
            return possible[domain] < wanted, max(wanted - now[domain], 0), used

        domains[:_MAX_COMPARED] = sorted(domains[:_MAX_COMPARED], key=key)
    return (column == domain for domain in domains)


def roomiest_domain(levels: Levels, level: int, counts: Column | Scores) -> Mask:
    tree, column = levels.tree, levels.tree.groupings[level].column
    best = np.bincount(column, counts * tree.labelled(level)).argmax()
    domain: Mask = tree.labelled(level) & (column == best)
    return domain


def fill(
    tree: DomainTree, level: int, slots: Column, counts: Column, wanted: int
) -> list[tuple[Column, int]]:
    """Share members among the narrowest domains of some nodes, starting from a level.

    The roomiest domains are filled first, and the rest go to the smallest one that holds them.
    Returns the nodes of each domain that is used, with its number of members.
    """
    if level == len(tree.labels) or not slots.size:
        return [(slots, wanted)] if slots.size else []
    column, labelled = tree.groupings[level].column[slots], tree.labelled(level)[slots]
    room = np.bincount(column, counts[slots]).astype(np.int64)
    # Nodes that lack the label could be anywhere, so they are used last.
    is_labelled = np.bincount(column, labelled) > 0
    parts = []
    while wanted > 0 and room.any():
        offered = room * is_labelled if (room * is_labelled).any() else room
        enough = np.flatnonzero(offered >= wanted)
        domain = enough[offered[enough].argmin()] if enough.size else offered.argmax()
        taken = min(wanted, int(room[domain]))
        parts += fill(tree, level + 1, slots[column == domain], counts, taken)
        wanted, room[domain] = wanted - taken, 0
    return parts
