"""Keeps a simulation out of a real cluster's database, and a real cluster out of a simulation's.

A scheduler replaces the stored nodes and pods with its own cluster's, and adds to the history and
the usage report. Rows of the wrong kind could never be told apart again.
"""

import re

from django.conf import settings
from django.db import Error as DatabaseError
from django.db import connection

from berthline.errors import Failure
from scheduler.models import ClusterKind, ConfigRevision, Node, Queue, Task
from scheduler.models.control import ONLY
from scheduler.services.database_errors import UNWRITABLE_MESSAGE, outage_message

# What the simulator leaves in a database. Release 0.2.0 did not record the kind of its cluster.
_SIMULATED_NODE = re.compile(r"(general|highmem|a100|h100|tuning|render|serving)-\d{3}")
_SIMULATED_LABEL = "example.com/pool"
_SIMULATED_AUTHOR = "--simulate"


def check(*, simulated: bool) -> None:
    """Fail if the database is of the other kind. It is only read, and need not be migrated."""
    tables = connection.introspection.table_names()
    if ClusterKind._meta.db_table in tables and (recorded := ClusterKind.objects.first()):
        found: bool | None = recorded.simulated
    else:
        found = _holds_a_simulation() if Node._meta.db_table in tables else None
    if found is not None and found != simulated:
        raise _refusal(found)


def record(*, simulated: bool) -> None:
    """As `check`, and then keep the database for this kind of cluster from now on."""
    check(simulated=simulated)
    try:
        # Of two schedulers that start together on a new database, the first to insert wins.
        kind, _ = ClusterKind.objects.get_or_create(id=ONLY, defaults={"simulated": simulated})
    except DatabaseError as error:
        if outage_message(error) != UNWRITABLE_MESSAGE:
            raise
        return  # A scheduler may start on a read-only database. Its rows will show the kind.
    if kind.simulated != simulated:
        raise _refusal(kind.simulated)


def _holds_a_simulation() -> bool | None:
    """None if no scheduler has written to the database.

    One that holds both kinds of rows counts as real, since that is the history worth keeping.
    """
    nodes = dict(Node.objects.values_list("name", "labels"))
    # Finished pods still name their nodes after another scheduler has replaced the nodes' rows.
    used = Task.objects.exclude(node="").order_by().values_list("node", flat=True).distinct()
    if names := {*nodes, *used}:
        has_simulated_labels = all(_SIMULATED_LABEL in labels for labels in nodes.values())
        return has_simulated_labels and all(map(_SIMULATED_NODE.fullmatch, names))
    if Queue.objects.exists():  # A scheduler has run and seen no node, but the simulator has many.
        return False
    return True if ConfigRevision.objects.filter(author=_SIMULATED_AUTHOR).exists() else None


def _refusal(database_is_simulated: bool) -> Failure:
    if settings.DATABASE_URL:
        database, another = "The database in BERTHLINE_DATABASE_URL", "another database"
    else:
        database, another = f"The database in {settings.DATA_DIR}", "another --data-dir"
    if database_is_simulated:
        return Failure(
            f"{database} belongs to a simulated cluster, so a real cluster cannot use it.",
            f"Give the real cluster {another}, or add --simulate to go on with the simulation.",
        )
    return Failure(
        f"{database} belongs to a real cluster, so --simulate cannot use it.",
        f"Give the simulation {another}, or run `berthline demo`, which has its own.",
    )
