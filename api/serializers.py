"""What the API shows. A field that is listed here is public."""

from typing import Any

from rest_framework import serializers

from api.fields import Amounts
from scheduler import models
from scheduler.core.rows import CauseKind, GangState
from scheduler.health import Health
from scheduler.revisions import Revision
from scheduler.series import Point


class QueueSerializer(serializers.ModelSerializer[models.Queue]):
    max = Amounts(help_text="As configured on this queue.")
    effective_max = Amounts(help_text="With the limits of its ancestors.")
    guaranteed = Amounts()
    allocated = Amounts()
    pending = Amounts()
    properties = serializers.DictField(
        child=serializers.CharField(), help_text="With those that it inherits."
    )

    class Meta:
        model = models.Queue
        fields = (
            *("path", "parent", "is_parent", "dynamic", "draining"),
            *("max", "effective_max", "guaranteed", "max_applications", "properties"),
            *("allocated", "pending", "running_applications", "over_quota"),
        )


class SavedQueueSerializer(QueueSerializer):
    revision = serializers.SerializerMethodField()
    warnings = serializers.SerializerMethodField()

    class Meta:
        model = models.Queue
        fields = (*QueueSerializer.Meta.fields, "revision", "warnings")

    def get_revision(self, queue: models.Queue) -> int:
        return int(self.context["revision"].number)

    def get_warnings(self, queue: models.Queue) -> list[str]:
        return list(self.context["revision"].warnings)


class PointSerializer(serializers.Serializer[Point]):
    at = serializers.DateTimeField(help_text="The start of the step that this is the mean of.")
    allocated = Amounts()
    pending = Amounts()


class CauseSerializer(serializers.Serializer[models.Task]):
    kind = serializers.ChoiceField(list(CauseKind), source="cause_kind")
    queue = serializers.CharField(source="cause_queue", help_text="The level that sets the limit.")
    subject = serializers.CharField(source="cause_subject", help_text="The limited user or group.")
    resource = serializers.CharField(source="cause_resource")

    def get_attribute(self, instance: models.Task) -> models.Task | None:
        return instance if instance.cause_kind else None


class TaskSerializer(serializers.ModelSerializer[models.Task]):
    requests = Amounts()
    cause = CauseSerializer(allow_null=True)

    class Meta:
        model = models.Task
        fields = (
            *("uid", "namespace", "name", "queue", "application", "user", "group"),
            *("state", "since", "created", "node", "priority", "requests", "message", "cause"),
            *("placeholder", "gate_mode", "unmetered_devices"),
        )


class PredicateFailureSerializer(serializers.ModelSerializer[models.Task]):
    reasons = serializers.DictField(
        child=serializers.IntegerField(), help_text="How many nodes refuse it for each reason."
    )

    class Meta:
        model = models.Task
        fields = ("uid", "namespace", "name", "queue", "application", "since", "message", "reasons")


class FailureCauseSerializer(serializers.Serializer[Any]):
    reason = serializers.CharField()
    tasks = serializers.IntegerField(help_text="Distinct pods.")
    nodes = serializers.IntegerField(
        source="most_nodes", help_text="The most nodes that refuse any one of them for it."
    )
    since = serializers.DateTimeField(source="first_seen")


class TaintSerializer(serializers.Serializer[Any]):
    key = serializers.CharField()
    value = serializers.CharField()
    effect = serializers.CharField()


class NodeSerializer(serializers.ModelSerializer[models.Node]):
    allocatable = Amounts()
    allocated = Amounts(help_text="By the pods of every scheduler.")
    labels = serializers.DictField(child=serializers.CharField())
    taints = TaintSerializer(many=True)

    class Meta:
        model = models.Node
        fields = ("name", "allocatable", "allocated", "cordoned", "labels", "taints")


class LevelSerializer(serializers.ModelSerializer[models.Usage]):
    used = Amounts()
    max = Amounts()
    over_limit = serializers.BooleanField()

    class Meta:
        model = models.Usage
        fields = ("queue", "used", "max", "applications", "max_applications", "over_limit")


class TrackerSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    queues = serializers.DictField(child=Amounts(), help_text="Usage by path, at every level.")
    levels = LevelSerializer(many=True, help_text="The same usage, against the limits.")


class GangSerializer(serializers.Serializer[models.Application]):
    state = serializers.ChoiceField(list(GangState), source="gang_state")
    size = serializers.IntegerField(source="gang_size")
    members = serializers.IntegerField(source="gang_members", help_text="Real pods that exist.")
    placeholders = serializers.IntegerField(source="gang_placeholders")
    fitting = serializers.IntegerField(
        source="gang_fitting", help_text="How many members found room at the last try."
    )
    deadline = serializers.DateTimeField(source="gang_deadline", allow_null=True)

    def get_attribute(self, instance: models.Application) -> models.Application | None:
        return instance if instance.gang_state else None


class ApplicationSerializer(serializers.ModelSerializer[models.Application]):
    allocated = Amounts()
    pending = Amounts()
    gang = GangSerializer(allow_null=True)

    class Meta:
        model = models.Application
        fields = (
            *("namespace", "name", "queue", "user", "group"),
            *("submitted", "running", "allocated", "pending", "gang"),
        )


class ReservationSerializer(serializers.ModelSerializer[models.Reservation]):
    requests = Amounts()
    nodes = serializers.ListField(
        child=serializers.CharField(), help_text="Empty while only quota is set aside."
    )

    class Meta:
        model = models.Reservation
        fields = (
            *("uid", "namespace", "name", "application", "queue"),
            *("kind", "since", "members", "requests", "nodes"),
        )


class PartySerializer(serializers.Serializer[Any]):
    """One side of an eviction, with its queue as it stood."""

    uid = serializers.CharField()
    namespace = serializers.CharField()
    name = serializers.CharField()
    application = serializers.CharField()
    user = serializers.CharField()
    priority = serializers.IntegerField()
    requests = Amounts()
    queue = serializers.CharField()
    queue_allocated = Amounts()
    queue_guaranteed = Amounts()
    queue_max = Amounts()


class EvictionSerializer(serializers.ModelSerializer[models.Eviction]):
    victim = PartySerializer()
    asker = PartySerializer(allow_null=True, help_text="Null when a queue is cut back to its max.")

    class Meta:
        model = models.Eviction
        fields = ("id", "at", "rule", "message", "node", "victim_started", "victim", "asker")


class EventSerializer(serializers.ModelSerializer[models.Event]):
    resources = Amounts()

    class Meta:
        model = models.Event
        fields = ("id", "at", "kind", "subject", "change", "queue", "message", "resources")


class SavedSerializer(serializers.Serializer[Revision]):
    revision = serializers.IntegerField(source="number")
    warnings = serializers.ListField(child=serializers.CharField())


class HealthSerializer(serializers.Serializer[Health]):
    scheduling = serializers.BooleanField(help_text="A leader is synced and cycling.")
    drift = serializers.IntegerField(help_text="Differences that recounts found since its start.")
    revision = serializers.IntegerField(allow_null=True, help_text="The one in force.")
    problems = serializers.ListField(child=serializers.CharField())
    heartbeat = serializers.DateTimeField(allow_null=True)
