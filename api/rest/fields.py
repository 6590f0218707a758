"""Values in JSON. CPU is in cores, memory and storage are in bytes, and no limit is null."""

from datetime import UTC, datetime
from typing import Any, TypeVar

from django.core.validators import MaxValueValidator, MinValueValidator
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from scheduler.config import read_amount, resource_name
from scheduler.core.api.quantity import to_number
from scheduler.core.api.resources import Resources

T = TypeVar("T")
Numbers = dict[str, int | float]
Changes = dict[str, int | None]

# A time near year 1 or 9999 can overflow when its offset is converted to UTC.
TIME_BOUNDS = [
    MinValueValidator(datetime(1970, 1, 1, tzinfo=UTC), "Give a time from 1970 on."),
    MaxValueValidator(datetime(9999, 1, 1, tzinfo=UTC), "Give a time before the year 9999."),
]


@extend_schema_field(
    {
        "type": "object",
        "additionalProperties": {"type": "number"},
        "example": {"cpu": 1.5, "memory": 4294967296},
    }
)
class Amounts(serializers.Field[Resources, object, Numbers, Any]):
    def to_representation(self, value: Resources) -> Numbers:
        return {name: to_number(name, amount) for name, amount in sorted(value.items())}


class ResourceChanges(serializers.Field[dict[str, T | None], object, object, Any]):
    """A value for each resource. None removes one."""

    def read(self, resource: str, value: object) -> T:
        """Raises a ValueError."""
        raise NotImplementedError

    def to_internal_value(self, data: object) -> dict[str, T | None]:
        if not isinstance(data, dict):
            raise serializers.ValidationError('Give an amount for each resource, as in {"cpu": 4}.')
        changes: dict[str, T | None] = {}
        errors = {}
        for key, value in data.items():
            try:
                resource = resource_name(key)
                if resource in changes:
                    errors[key] = [f"{resource} is given twice."]
                changes[resource] = None if value is None else self.read(resource, value)
            except ValueError as error:
                errors[key] = [str(error)]
        if errors:
            raise serializers.ValidationError(errors)
        return changes


@extend_schema_field(
    {
        "type": "object",
        "additionalProperties": {
            "oneOf": [{"type": "number"}, {"type": "string", "nullable": True}]
        },
        "example": {"cpu": "1500m", "memory": "4Gi", "nvidia.com/gpu": None},
    }
)
class AmountChanges(ResourceChanges[int]):
    """Numbers or quantities by resource. None removes one."""

    def read(self, resource: str, value: object) -> int:
        return read_amount(resource, value)


class ApplicationLimit(serializers.IntegerField):
    """Shows "no limit" as null. The file uses 0, but in every other max 0 allows nothing."""

    def __init__(self, **options: Any) -> None:
        refusal = {"min_value": "Give 1 or more, or null for no limit."}
        super().__init__(
            min_value=1,
            allow_null=True,
            help_text="Null is no limit.",
            error_messages=refusal,
            **options,
        )

    def get_attribute(self, instance: object) -> int | None:
        return super().get_attribute(instance) or None
