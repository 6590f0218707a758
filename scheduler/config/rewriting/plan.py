"""Turns the difference between two configurations into changes to the nodes of a file.

Both are first put in the form that `writer` gives them. Only what differs between those two is
looked up in the file, so whatever else the file says, and how it says it, is never touched.
"""

from collections import defaultdict, deque
from collections.abc import Callable
from typing import Any

import msgspec

from scheduler.config.cursor import FLAGS
from scheduler.config.node_sort import policy_name
from scheduler.config.rewriting.source import (
    Collection,
    Entry,
    File,
    Node,
    collection,
    items,
    text_of,
)
from scheduler.config.rewriting.wanted import Edited, Item, UnderRoot, Wanted, kept
from scheduler.config.writer import Fields, partition_fields
from scheduler.core.api.config import PARTITION, ROOT, Config
from scheduler.core.api.resources import yunikorn_name

Updates = dict[str, Wanted | None]  # New values by key. None removes the key.
NameOf = Callable[[str], str]  # From a key as the file spells it to the writer's spelling.

_FREE_KEYS: dict[str, NameOf] = {
    **dict.fromkeys(
        ["max", "guaranteed", "maxresources", "resourceweights", "hours"], yunikorn_name
    ),
    "properties": str,
    "nodelabels": str,
}


def documents(file: File, before: Config, after: Config) -> list[Wanted]:
    planner = _Planner(file.text)
    return [
        planner.document(top, before, after) if top and items(_value(top, "partitions")) else node
        for node, top in ((node, collection(node)) for node in file.documents)
    ]


class _Planner:
    def __init__(self, text: str) -> None:
        self._text = text

    def document(self, top: Collection, before: Config, after: Config) -> Edited:
        partitions = collection(_value(top, "partitions"))
        assert partitions
        wanted = [kept(entry) for entry in partitions.entries]
        for index, item in enumerate(partitions.entries):
            partition = collection(item.value)
            if partition and text_of(_value(partition, "name")).lower() in ("", PARTITION):
                wanted[index] = Item(None, self._partition(partition, before, after), item)
                break
        else:  # An earlier release accepted a file with no default partition.
            wanted.append(Item(None, partition_fields(after)))
        return _updated(top, {"partitions": Edited(partitions, wanted)}, str.lower)

    def _partition(self, node: Collection, before: Config, after: Config) -> Edited:
        old, new = _with_policy(before), _with_policy(after)
        (old_root,), (new_root,) = old.pop("queues"), new.pop("queues")
        for root in (old_root, new_root):
            root.pop("parent", None)  # Root is a parent without saying so.

        if before.node_sort and after.node_sort:
            # Explicit weights replace all the defaults, so changing one means writing them all.
            weights = _value(_value(node, "nodesortpolicy"), "resourceweights")
            if before.node_sort.weights != after.node_sort.weights and not _has_values(weights):
                del old["nodesortpolicy"]["resourceweights"]
        elif after.node_sort:
            # A new policy says only as much as the writer would.
            needed = partition_fields(after)["nodesortpolicy"]
            new["nodesortpolicy"] = {key: new["nodesortpolicy"][key] for key in needed}

        queues = _value(node, "queues")
        tops = [entry.value for entry in items(queues)]
        has_root = len(tops) == 1 and text_of(_value(tops[0], "name")).lower() == ROOT

        # Root's limits may be written on the partition, on root, or on both.
        if items(_value(node, "limits")) or not has_root:
            on_both = has_root and items(_value(tops[0], "limits"))
            for partition, root in ((old, old_root), (new, new_root)):
                if "limits" in root:
                    partition["limits"] = root["limits"] if on_both else root.pop("limits")

        updates = self._updates(node, old, new, str.lower)
        if has_root and old_root != new_root:
            updates["queues"] = self._changed(queues, [old_root], [new_root], "queues")
        elif old_root != new_root:
            updates["queues"] = self._below_implicit_root(queues, old_root, new_root)
        return _updated(node, updates, str.lower)

    def _below_implicit_root(self, node: Node | None, old_root: Fields, root: Fields) -> Wanted:
        children = root.pop("queues", [])
        queues = self._changed(node, old_root.get("queues", []), children, "queues")
        would_become_root = [child.get("name") for child in children] == [ROOT]
        return UnderRoot(root, queues) if root != {"name": ROOT} or would_become_root else queues

    def _changed(self, node: Node | None, old: Any, new: Any, key: str) -> Wanted:
        """What the value of `key` becomes, now that it means `new` rather than `old`."""
        if node and old == new:
            return node
        found = collection(node)
        if not (found and found.entries):
            return _without_implied(old, new)
        if not found.is_mapping:
            return self._list(found, old or [], new, key)
        name_of = _FREE_KEYS.get(key, str.lower)
        edited = _updated(found, self._updates(found, old or {}, new, name_of), name_of)
        return edited if edited.items else new

    def _updates(self, node: Collection, old: Fields, new: Fields, name_of: NameOf) -> Updates:
        written = _by_name(node, name_of)
        updates: Updates = {}
        for key in {**new, **old}:
            entry = written.get(key)
            if key not in new:
                updates[key] = self._emptied_if_commented(entry) if entry else None
            elif old.get(key) != new[key]:
                value = entry.value if entry else None
                updates[key] = self._changed(value, old.get(key), new[key], key)
        return updates

    def _emptied_if_commented(self, entry: Entry) -> Edited | None:
        """Keep an emptied block that contains comments. Otherwise None removes its key."""
        node = entry.value
        if not isinstance(node, Collection) or node.flow:
            return None
        gap_starts = [entry.value_start, *(inner.end for inner in node.entries)]
        gaps = zip(gap_starts, (inner.start for inner in node.entries), strict=False)
        return Edited(node, []) if any("#" in self._text[a:b] for a, b in gaps) else None

    def _list(self, node: Collection, old: list[Any], new: list[Any], key: str) -> Edited:
        entries = items(node)
        origins = _origins_by_name(old, new) if key == "queues" else _origins(old, new)
        wanted = []
        for value, origin in zip(new, origins, strict=True):
            if origin is None:
                wanted.append(Item(None, value))
                continue
            entry, former = entries[origin], old[origin]
            if key == "queues" and former != value:
                former, value = _with_parent_flags(entry.value, former, value)
            wanted.append(Item(None, self._changed(entry.value, former, value, ""), entry))
        nulls = set(node.entries).difference(entries)
        for index, entry in enumerate(node.entries):
            if entry in nulls:
                wanted.insert(index, kept(entry))
        return Edited(node, wanted)


def _with_policy(config: Config) -> Fields:
    """The writer's fields with the defaults spelled out, since a file may spell them out too."""
    fields = partition_fields(config)
    if sort := config.node_sort:
        weights = {
            yunikorn_name(name): int(n) if n == int(n) else n for name, n in sort.weights.items()
        }
        fields["nodesortpolicy"] = {"type": policy_name(sort), "resourceweights": weights}
    fields["preemption"] = {
        "enabled": config.preemption,
        "quotapreemptionenabled": config.quota_preemption,
    }
    return fields


def _without_implied(old: Any, new: Wanted) -> Wanted:
    """For a value that the file omits, write only the keys that differ from the defaults."""
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return new
    return {key: value for key, value in new.items() if old.get(key) != value}


def _with_parent_flags(node: Node, old: Fields, new: Fields) -> tuple[Fields, Fields]:
    """`parent: true` is added only to a queue that has no children to make it a parent."""
    declared = FLAGS.get(text_of(_value(node, "parent")).lower(), False)
    needed = declared if "queues" in new or new.get("name") == ROOT else "parent" in new

    def flagged(queue: Fields, flag: bool) -> Fields:
        others = {key: value for key, value in queue.items() if key != "parent"}
        return {"parent": True, **others} if flag else others

    return flagged(old, declared), flagged(new, needed or (declared and "parent" in new))


def _updated(node: Collection, updates: Updates, name_of: NameOf) -> Edited:
    """A mapping with some keys set or removed. What it merges from elsewhere is left alone."""

    def name(entry: Entry) -> str:
        return name_of(text_of(entry.key))

    own = set(node.entries)
    merged = {name(entry) for entry in node.pairs() if entry not in own}
    # A merged key can be overridden but not removed, so for that the merge is written out.
    write_out = any(value is None and key in merged for key, value in updates.items())
    written = _by_name(node, name_of)

    wanted = []
    for entry in node.entries:
        if entry.is_merge:
            wanted += [] if write_out else [kept(entry)]
        elif (value := updates.get(name(entry), entry.value)) is not None:
            wanted.append(Item(entry.key, value, entry))

    added = []
    for key in {**written, **updates} if write_out else updates:
        inherited = written.get(key)
        value = updates[key] if key in updates else written[key].value
        if inherited not in own and value is not None:
            added.append(Item(inherited.key if inherited else key, value))

    # A queue's settings are easier to find above its children.
    names = [name(item.entry) for item in wanted if item.entry]
    position = names.index("queues") if "queues" in names[1:] else len(wanted)
    return Edited(node, [*wanted[:position], *added, *wanted[position:]])


def _origins_by_name(old: list[Fields], new: list[Fields]) -> list[int | None]:
    unused = {queue["name"]: index for index, queue in enumerate(old)}
    return [unused.pop(queue.get("name"), None) for queue in new]


def _origins(old: list[Any], new: list[Any]) -> list[int | None]:
    """For each new item of a list, the index of the old one that it was made from, if any."""
    origins: dict[int, int] = {}
    # The ends are matched first, so that of two equal items the right one is removed.
    first, old_end, new_end = 0, len(old), len(new)
    while first < min(old_end, new_end) and old[first] == new[first]:
        origins[first] = first
        first += 1
    while first < min(old_end, new_end) and old[old_end - 1] == new[new_end - 1]:
        old_end, new_end = old_end - 1, new_end - 1
        origins[new_end] = old_end

    unmatched: dict[bytes, deque[int]] = defaultdict(deque)
    for index in range(first, old_end):
        unmatched[msgspec.json.encode(old[index], order="sorted")].append(index)
    for index in range(first, new_end):
        if equal := unmatched[msgspec.json.encode(new[index], order="sorted")]:
            origins[index] = equal.popleft()

    left = sorted(index for indexes in unmatched.values() for index in indexes)
    changed = [index for index in range(first, new_end) if index not in origins]
    if len(left) == len(changed):
        origins.update(zip(changed, left, strict=True))
    else:
        for index in changed:
            likeness = {other: _equal_fields(old[other], new[index]) for other in left}
            if any(likeness.values()):
                origins[index] = max(left, key=likeness.__getitem__)
                left.remove(origins[index])
    return [origins.get(index) for index in range(len(new))]


def _equal_fields(old: Any, new: Any) -> int:
    return sum(new.get(key) == old[key] for key in old) if isinstance(old, dict) else 0


def _by_name(node: Collection, name_of: NameOf) -> dict[str, Entry]:
    found: dict[str, Entry] = {}
    for entry in node.pairs():
        found.setdefault(name_of(text_of(entry.key)), entry)
    return found


def _value(node: Node | None, key: str) -> Node | None:
    mapping = collection(node)
    entry = _by_name(mapping, str.lower).get(key) if mapping else None
    return entry.value if entry else None


def _has_values(node: Node | None) -> bool:
    mapping = collection(node)
    entries = _by_name(mapping, yunikorn_name).values() if mapping else ()
    return any(text_of(entry.value) for entry in entries)
