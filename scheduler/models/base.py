"""What the models have in common."""

from collections.abc import Iterable
from enum import StrEnum
from itertools import accumulate

from django.db import models

from scheduler.core.api.objects.workloads import Workload


def choices(members: Iterable[StrEnum]) -> list[tuple[str, str]]:
    return [(member.value, member.value) for member in members]


def paths_from_root(path: str) -> list[str]:
    """The paths from root down to a queue."""
    return list(accumulate(path.split("."), "{}.{}".format))


def subtree(field: str, path: str) -> models.Q:
    """Matches a queue's path, and the path of every queue below it.

    Rows name their queue by its path rather than by a foreign key, since they may outlive it.
    """
    return models.Q((field, path)) | models.Q((f"{field}__startswith", f"{path}."))


def workload_key(namespace: str, workload: Workload) -> str:
    """Names a workload in one column of history, as `namespace/Kind/name`."""
    return f"{namespace}/{workload}"


def split_workload_key(key: str) -> tuple[str, Workload]:
    """The namespace and the workload. Any part that the key lacks is empty."""
    namespace, _, rest = key.partition("/")
    kind, _, name = rest.partition("/")
    return namespace, Workload(kind, name)


class LeaderWritten(models.Model):
    """A copy of the scheduler's present state. Only the leader's store writes one."""

    # The leader's term that last wrote the row. A new leader deletes rows that it does not rewrite.
    epoch = models.BigIntegerField(default=0, editable=False)

    class Meta:
        abstract = True


class OfWorkload(models.Model):
    """The columns are null without a workload, which keeps such a row out of partial indexes."""

    workload_kind = models.TextField(null=True, blank=True)  # noqa: DJ001
    workload_name = models.TextField(null=True, blank=True)  # noqa: DJ001

    class Meta:
        abstract = True

    @property
    def workload(self) -> Workload | None:
        return stored_workload(self.workload_kind, self.workload_name)


def stored_workload(kind: str | None, name: str | None) -> Workload | None:
    return Workload(kind, name) if kind and name else None
