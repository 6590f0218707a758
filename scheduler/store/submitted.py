"""What the ledger keeps of how a pod was submitted, so that a replay can submit it again."""

from functools import lru_cache

import msgspec

from scheduler.cluster import encode
from scheduler.core.api.objects.constraints import Constraints
from scheduler.core.api.rows import TaskRow
from scheduler.db.values import milliseconds, name
from scheduler.models.ledger import Submitted

# The API server adds tolerations of these to every pod, so storing them would only cost space.
_TOLERATED_BY_DEFAULT = ("node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable")
# The ledger has millions of rows, and a pod's affinity can be as large as its author likes.
_MAX_CONSTRAINT_BYTES = 4096


def as_submitted(task: TaskRow) -> Submitted:
    return Submitted(
        at=milliseconds(task.created),
        namespace=task.namespace,
        application=name(task.application),
        group=task.group and name(task.group),
        priority=task.priority,
        runtime_limit=task.runtime_limit,
        gang_name=task.gang_name and name(task.gang_name),
        gang_size=task.gang_size,
        node_constraints=_node_constraints(task.constraints),
    )


@lru_cache(maxsize=1024)
def _node_constraints(constraints: Constraints) -> encode.Fields | None:
    tolerations = (t for t in constraints.tolerations if t.key not in _TOLERATED_BY_DEFAULT)
    fields = encode.placement(
        Constraints(tuple(tolerations), constraints.node_selector, constraints.node_affinity)
    )
    return fields if fields and len(msgspec.json.encode(fields)) <= _MAX_CONSTRAINT_BYTES else None
