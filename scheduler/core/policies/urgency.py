"""The order in which blocked classes may preempt or reserve."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from operator import attrgetter

from scheduler.core.state.equivalence_class import EquivalenceClass
from scheduler.core.state.task import Task


def most_urgent_first(
    eq_classes: Iterable[EquivalenceClass],
    head: Callable[[EquivalenceClass], Task] = attrgetter("head"),
) -> list[EquivalenceClass]:
    """Higher priorities go first, and then the classes that have gone longest without a start.

    That lets queues take turns. The turns that fall to a FIFO leaf go to its oldest pods.
    """

    def line_of(eq_class: EquivalenceClass) -> Hashable:
        task = head(eq_class)
        return eq_class if task.app.queue.policy.fair else (task.app.queue, task.pod.priority)

    turns = sorted(
        eq_classes, key=lambda c: (-head(c).pod.priority, c.waiting_since, head(c).rank[-2:])
    )
    lines: defaultdict[Hashable, list[EquivalenceClass]] = defaultdict(list)
    for eq_class in sorted(turns, key=lambda each: head(each).rank, reverse=True):
        lines[line_of(eq_class)].append(eq_class)
    return [lines[line_of(eq_class)].pop() for eq_class in turns]
