"""Amounts of resources in JSON: CPU in cores, memory and storage in bytes."""

from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from scheduler.config import read_amount, resource_name
from scheduler.core.quantity import to_number
from scheduler.core.resources import Resources

Numbers = dict[str, int | float]
Changes = dict[str, int | None]


def numbers(amounts: Resources) -> Numbers:
    return {resource: to_number(resource, amount) for resource, amount in sorted(amounts.items())}


@extend_schema_field(
    {
        "type": "object",
        "additionalProperties": {"type": "number"},
        "example": {"cpu": 1.5, "memory": 4294967296},
    }
)
class Amounts(serializers.Field[Resources, object, Numbers, Any]):
    def to_representation(self, value: Resources) -> Numbers:
        return numbers(value)


@extend_schema_field(
    {
        "type": "object",
        "additionalProperties": {
            "oneOf": [{"type": "number"}, {"type": "string", "nullable": True}]
        },
        "example": {"cpu": "1500m", "memory": "4Gi", "nvidia.com/gpu": None},
    }
)
class AmountChanges(serializers.Field[Changes, object, object, Any]):
    """Numbers or quantities by resource. None removes one."""

    def to_internal_value(self, data: object) -> Changes:
        if not isinstance(data, dict):
            raise serializers.ValidationError('Give an amount for each resource, as in {"cpu": 4}.')
        changes: Changes = {}
        errors = {}
        for key, value in data.items():
            try:
                resource = resource_name(key)
                if resource in changes:
                    errors[key] = [f"{resource} is given twice."]
                changes[resource] = None if value is None else read_amount(resource, value)
            except ValueError as error:
                errors[key] = [str(error)]
        if errors:
            raise serializers.ValidationError(errors)
        return changes
