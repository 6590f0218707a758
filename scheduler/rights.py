"""What the configuration's readers and editors ask of a person. `api.access.Scope` answers."""

from typing import Protocol, TypeVar

from django.db.models import Model, QuerySet

Row = TypeVar("Row", bound=Model)


class Rights(Protocol):
    @property
    def sees_all(self) -> bool: ...

    @property
    def administers(self) -> bool: ...

    def sees(self, path: str) -> bool: ...

    def leads(self, path: str) -> bool: ...

    def leads_above(self, path: str) -> bool: ...

    def narrow(self, rows: QuerySet[Row]) -> QuerySet[Row]: ...
