"""An edit changes only what was edited. Each case is a diff, from the old file to the new."""

from textwrap import dedent

import pytest
from msgspec.structs import replace

from scheduler.config import ConfigError, find_queue, put_queue, read, remove_queue
from scheduler.config.rewriting import confirm, rewrite
from scheduler.core.api.config import (
    DEFAULT_CONFIG,
    Acl,
    Flavor,
    LimitSpec,
    NodeSort,
    QueueSpec,
    Quota,
    Rule,
)


def setting(path, **values):
    return lambda config: put_queue(config, path, replace(find_queue(config, path), **values))


def maximum(path, **amounts):
    return setting(path, quota=Quota(amounts))


def adding(path, **values):
    return lambda config: put_queue(config, path, QueueSpec(path.split(".")[-1], **values))


def removing(path):
    return lambda config: remove_queue(config, path)


def policy(**values):
    return lambda config: replace(config, **values)


def reversing_rules(config):
    return replace(config, rules=config.rules[::-1])


# A line that starts with < is only in the old file, and one with > only in the new.
CASES = {
    "one amount, with its quotes, among other spellings and partitions": (
        maximum("root.a", cpu=32_000, memory=3 * 2**39),
        """
        | # Équipe 😀
        | Partitions:
        | -   Name: gpu
        |     queues: [{name: a, resources: {max: {vcore: 24}}}]
        | -   name: Default
        |     Queues:
        |     -   name: A   # Training
        |         Resources:
        <             MAX: { cpu: "24" ,memory: 1.5Ti }  # Ask first
        >             MAX: { cpu: "32" ,memory: 1.5Ti }  # Ask first
        | ---
        | kind: Other
        """,
    ),
    "a new setting goes above the children, in the file's indentation": (
        maximum("root.a", cpu=500),
        """
        | partitions:
        |     - queues:
        |           - name: a
        |             properties:
        |                 priority.offset: 010
        >             resources:
        >                 max:
        >                     vcore: 500m
        |             # Its teams
        |             queues: [{name: b}]
        """,
    ),
    "a new queue goes after the comments of the one before": (
        adding("root.a.c", submit_acl=Acl(everybody=True)),
        """
        | partitions:
        | - queues:
        |   - name: a
        |     queues:
        |     - name: b
        |       # maxapplications: 3
        >     - name: c
        >       submitacl: '*'
        |
        |   # Next
        |   - name: z
        """,
    ),
    "a removed queue takes the comments inside it, and those above it do not join the next": (
        removing("root.a"),
        """
        | partitions:
        | - queues:
        |   # Research
        <   - name: a  # Old
        <     # Small
        <     maxapplications: 1
        >
        |   - name: b
        """,
    ),
    "a parent outlives its last child, and so do its comments": (
        removing("root.a.b"),
        """
        | partitions:
        | - queues:
        |   - name: a
        <     queues:  # Teams
        >     parent: true
        >     queues: []  # Teams
        |     # - name: later
        <     - name: b
        """,
    ),
    "the first key of an item is removed": (
        maximum("root.a"),
        """
        | partitions:
        | - queues:
        <   - resources:
        <       max: {vcore: 1}
        <     name: a  # Mine
        >   - name: a  # Mine
        """,
    ),
    "null values are filled in": (
        setting("root.a", quota=Quota({"cpu": 1000}), admin_acl=Acl(("ana",))),
        """
        | partitions:
        | - queues:
        |   - name: a
        <     adminacl:   # Nobody yet
        >     adminacl: ana   # Nobody yet
        <     resources: ~ # Later
        >     resources: # Later
        >       max:
        >         vcore: 1
        """,
    ),
    "rules move with their comments": (
        reversing_rules,
        """
        | partitions:
        | - queues: []
        |   placementrules:
        <     # By label
        <     - name: Provided  # First
        >     # By user
        >     - {name: user, create: yes}
        |
        <     # By user
        <     - {name: user, create: yes}
        >     # By label
        >     - name: Provided  # First
        """,
    ),
    "a flow list over several lines": (
        lambda config: adding("root.c")(remove_queue(config, "root.a")),
        """
        | partitions:
        | - queues: [  # All
        <     {name: a},  # Goes
        <     {name: b}  # Stays
        >     {name: b},  # Stays
        >     {name: c}
        |   ]
        """,
    ),
    "json stays json": (
        maximum("root.a", cpu=500, pods=3),
        """
        | {
        |   "partitions": [{"queues": [
        |     {
        <       "name": "a"
        >       "name": "a",
        >       "resources": {
        >         "max": {
        >           "vcore": "500m",
        >           "pods": 3
        >         }
        >       }
        |     }
        |   ]}]
        | }
        """,
    ),
    "an alias that is edited becomes a copy": (
        maximum("root.b", cpu=9000, memory=3 * 2**29),
        """
        | partitions:
        | - queues:
        |   - {name: a, resources: {max: &small {cpu: 2, memory: 1.5Gi}}}
        <   - {name: b, resources: {max: *small}}
        >   - {name: b, resources: {max: {cpu: 9, memory: 1.5Gi}}}
        |   - {name: c, resources: {max: *small}}
        """,
    ),
    "an anchor that is edited moves to its first alias": (
        maximum("root.a", cpu=9000),
        """
        | partitions:
        | - queues:
        |   - name: a
        <     resources: &small  # Shared
        >     resources:  # Shared
        <       max: {vcore: 2}
        >       max: {vcore: 9}
        <   - {name: b, resources: *small}
        >   - {name: b, resources: &small {max: {vcore: 2}}}
        |   - {name: c, resources: *small}
        """,
    ),
    "so does one that is removed": (
        removing("root.a"),
        """
        | partitions:
        | - queues:
        <   - &team {name: a, maxapplications: 2}
        <   - {<<: *team, name: b}
        >   - {<<: &team {name: a, maxapplications: 2}, name: b}
        """,
    ),
    "a merged key is overridden": (
        setting("root.b", quota=Quota(max_applications=5)),
        """
        | partitions:
        | - queues:
        |   - &team {name: a, MaxApplications: 2}
        |   - <<: *team
        |     name: b
        >     MaxApplications: 5
        """,
    ),
    "to remove a merged key, the merge is written out": (
        setting("root.b", quota=Quota()),
        """
        | partitions:
        | - queues:
        |   - &team {name: a, maxapplications: 2, submitacl: "ana"}
        <   - <<: *team
        <     name: b
        >   - name: b
        >     submitacl: "ana"
        """,
    ),
    "an implicit root is written once it has a setting": (
        setting("root", submit_acl=Acl(("ana",))),
        """
        | partitions:
        |   - queues:
        <       - name: a  # Mine
        >       - name: root
        >         submitacl: ana
        >         queues:
        >           - name: a  # Mine
        """,
    ),
    "root's limits are edited where they are written": (
        setting("root", limits=(LimitSpec(("ana", "raj"), max_applications=1),)),
        """
        | partitions:
        | - queues: [{name: root}]
        <   limits: [{users: [ana], maxapplications: 1}]
        >   limits: [{users: [ana, raj], maxapplications: 1}]
        """,
    ),
    "one weight brings the default ones along, and other defaults stay unsaid": (
        policy(node_sort=NodeSort(False, {"cpu": 2.5, "memory": 1.0}), quota_preemption=True),
        """
        | partitions:
        | - queues: []
        >   nodesortpolicy:
        >     resourceweights:
        >       vcore: 2.5
        >       memory: 1
        >   preemption:
        >     quotapreemptionenabled: true
        """,
    ),
    "flavors move with their comments, and labels keep their case": (
        policy(
            flavors=(Flavor("b", {"Pool": "true", "pool": ""}), Flavor("a", {"model": "010"})),
            topology=("zone", "rack"),
        ),
        """
        | partitions:
        | - flavors:
        <   - {name: a, nodelabels: {model: 010}}  # Old
        <   - {name: b, nodelabels: {Pool: gpu}}  # New
        <   topology: [rack]  # Widest first
        >   - {name: b, nodelabels: {Pool: 'true', pool: ''}}  # New
        >   - {name: a, nodelabels: {model: 010}}  # Old
        >   topology: [zone, rack]  # Widest first
        |   queues: []
        """,
    ),
    "a mapping without braces gets them": (
        setting("root.a", is_parent=True),
        """
        < partitions: [queues: [name: a, name: b]]
        > partitions: [{queues: [{name: a, parent: true}, {name: b}]}]
        """,
    ),
    "a stored file with no default partition gains one": (
        policy(rules=(Rule("user"),)),
        """
        | partitions:
        | - name: production
        |   queues: []
        > - name: default
        >   placementrules:
        >   - name: user
        >   queues:
        >   - name: root
        >     parent: true
        """,
    ),
}


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"], ids=["LF", "CRLF", "CR"])
@pytest.mark.parametrize("case", CASES)
def test_an_edit_changes_only_these_lines(case, newline):
    change, diff = CASES[case]
    lines = dedent(diff).strip().split("\n")
    old, new = (
        "".join(line[2:] + newline for line in lines if line[0] in marks) for marks in ("|<", "|>")
    )
    before = read(old.encode(), stored=True).config
    assert rewrite(old, before, change(before)) == new
    assert read(new.encode()).config == change(before)


def test_a_file_that_would_mean_something_else_is_not_saved():
    with pytest.raises(ConfigError, match="edit the file itself"):
        confirm(DEFAULT_CONFIG, adding("root.a")(DEFAULT_CONFIG))
