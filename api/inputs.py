"""What the API accepts."""

from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from typing import Any, TypeVar

from django.utils import timezone
from msgspec.structs import replace
from rest_framework import serializers

from api.fields import AmountChanges
from scheduler.core.config import QueueSpec, Quota

Value = TypeVar("Value")


class QueueChange(serializers.Serializer[None]):
    """Each map is merged into the queue's own by key, and null removes a key."""

    max = AmountChanges(required=False)
    guaranteed = AmountChanges(required=False)
    max_applications = serializers.IntegerField(
        required=False, min_value=0, help_text="Zero is unlimited."
    )
    properties = serializers.DictField(required=False, child=serializers.CharField(allow_null=True))

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        known = f"The fields are {', '.join(self.fields)}."
        if unknown := sorted(self.initial_data.keys() - self.fields.keys()):
            raise serializers.ValidationError(dict.fromkeys(unknown, f"Unknown field. {known}"))
        if not attrs:
            raise serializers.ValidationError(f"Nothing to change. {known}")
        return attrs

    def applied_to(self, spec: QueueSpec) -> QueueSpec:
        given = self.validated_data
        quota = Quota(
            _merged(spec.quota.max, given.get("max", {})),
            _merged(spec.quota.guaranteed, given.get("guaranteed", {})),
            given.get("max_applications", spec.quota.max_applications),
        )
        properties = _merged(spec.properties, given.get("properties", {}))
        return replace(spec, quota=quota, properties=properties)


class NewQueue(QueueChange):
    """A queue to add below one that exists."""

    path = serializers.CharField(help_text="Such as root.ml.training.")
    is_parent = serializers.BooleanField(
        default=False, help_text="It holds other queues, rather than pods."
    )

    def validate_path(self, path: str) -> str:
        return path.lower()


class Window(serializers.Serializer[None]):
    since = serializers.DateTimeField(required=False, help_text="An hour before `until` if unset.")
    until = serializers.DateTimeField(default=timezone.now, help_text="Now if unset.")
    points = serializers.IntegerField(
        default=240, min_value=1, max_value=1000, help_text="About how many steps to give."
    )

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        for bound in ("until", "since"):
            if attrs.get(bound, attrs["until"]) < datetime.fromtimestamp(0, UTC):
                raise serializers.ValidationError({bound: "Give a time after 1970."})
        if attrs.setdefault("since", attrs["until"] - timedelta(hours=1)) >= attrs["until"]:
            raise serializers.ValidationError({"since": "Give a time before `until`."})
        return attrs


def _merged(own: Mapping[str, Value], changes: Mapping[str, Value | None]) -> dict[str, Value]:
    return {key: value for key, value in {**own, **changes}.items() if value is not None}
