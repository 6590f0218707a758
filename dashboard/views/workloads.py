"""The list of workloads, and the page of one."""

from collections.abc import Mapping
from typing import Any

from django.db.models import Exists, F, OuterRef, Q, Subquery
from django.utils.functional import cached_property

from api.lookups.explanations import EXPLAINABLE
from dashboard.filters import WorkloadFilters
from dashboard.tables import FEW_ROWS, Table
from dashboard.views.base import OLDEST_FIRST, ListPage, SubjectPage
from scheduler.core.api.objects.workloads import Workload
from scheduler.core.api.rows import GangState, LogKind
from scheduler.models import Application, Event, Eviction, Reservation, Task
from scheduler.models.base import workload_key
from scheduler.models.workload import JOB, TaskQuerySet
from scheduler.services import workloads
from scheduler.services.workloads import WorkloadSummary


class WorkloadList(ListPage[Task]):
    template_name = "dashboard/workloads.html"
    refresh_topics = "tasks applications"
    section = "workloads"
    title = "Workloads"
    filterset_class = WorkloadFilters

    @property
    def queryset(self) -> TaskQuerySet:  # type: ignore[override]  # It depends on the reader.
        return self.scope.tasks().unfinished().in_a_workload()

    @cached_property
    def groups(self) -> Table[Mapping[str, Any]]:
        groups = workloads.grouped(self.matching).order_by(F("oldest"), F("key"))
        return Table(self.request, groups)

    @cached_property
    def rows(self) -> list[tuple[WorkloadSummary, bool]]:
        """Each workload, and whether it has a broken gang."""
        gangs = Application.objects.filter(gang_state=GangState.BROKEN)
        members = (
            self.scope.tasks()
            .waiting()
            .filter(
                Exists(gangs.filter(namespace=OuterRef("namespace"), name=OuterRef("application"))),
                application__in=gangs.values("name"),
            )
        )
        broken = {(pod.namespace, pod.workload) for pod in members}
        summaries = map(WorkloadSummary.of, self.groups.rows)
        return [(each, (each.namespace, each.workload) in broken) for each in summaries]


class WorkloadPage(SubjectPage[WorkloadSummary]):
    template_name = "dashboard/workload.html"
    section = "workloads"
    context_name = "summary"
    not_found_message = "No such workload is known: none of its pods or evictions is on record."

    @property
    def workload(self) -> Workload:
        return Workload(self.kwargs["kind"], self.kwargs["name"])

    @property
    def members(self) -> TaskQuerySet:
        return self.scope.tasks().of_workload(self.kwargs["namespace"], self.workload)

    def find(self) -> WorkloadSummary | None:
        namespace = self.kwargs["namespace"]
        if summary := workloads.summary_of(self.scope.tasks(), namespace, self.workload):
            return summary
        # Evictions are kept for longer than pods, and link here.
        for side, table in (("victim", self.evicted), ("asker", self.displaced)):
            for eviction in table.rows:
                party = getattr(eviction, side)
                where = namespace, self.workload, party["queue"], party["user"]
                return WorkloadSummary(*where, eviction.at, 0, 0, 0, 0)
        return None

    def title_for(self, subject: WorkloadSummary) -> str:
        return str(subject.workload)

    @cached_property
    def parent(self) -> Workload | None:
        """The larger workload that a Job is part of."""
        pod = self.members.last() if self.workload.kind == JOB else None
        return pod.workload if pod and pod.workload != self.workload else None

    @cached_property
    def oldest_waiting(self) -> Task | None:
        return self.members.filter(state__in=EXPLAINABLE).order_by(*OLDEST_FIRST).first()

    @cached_property
    def gangs(self) -> Table[Application]:
        gangs = self.scope.filter_visible(workloads.applications_of(self.members))
        # A LeaderWorkerSet has a gang for each group, so the broken ones must come first.
        ranked = gangs.exclude(gang_state="").alias(is_broken=Q(gang_state=GangState.BROKEN))
        return Table(self.request, ranked.order_by("-is_broken", "id"), "gangs", FEW_ROWS)

    @cached_property
    def pods(self) -> Table[Task]:
        return Table(self.request, self.members.order_by("-created", "id"), "pods", 2 * FEW_ROWS)

    @cached_property
    def waits(self) -> Table[Event]:
        """Each time that one of its pods was given a reason to wait."""
        events = Event.objects.filter(
            kind=LogKind.TASK, subject__in=self.members.values("uid"), change__in=EXPLAINABLE
        )
        pod_name = Subquery(Task.objects.filter(uid=OuterRef("subject")).values("name"))
        waits = self.scope.filter_visible(events.exclude(message="").annotate(pod_name=pod_name))
        return Table(self.request, waits.order_by("-id"), "waits", FEW_ROWS)

    @cached_property
    def reservations(self) -> Table[Reservation]:
        own = Reservation.objects.filter(uid__in=self.members.values("uid"))
        reservations = self.scope.filter_visible(own).order_by("since", "uid")
        return Table(self.request, reservations, "reservations", FEW_ROWS)

    @cached_property
    def evicted(self) -> Table[Eviction]:
        return self._evictions(self._is_party("victim"), "evicted")

    @cached_property
    def displaced(self) -> Table[Eviction]:
        # Without the second condition, this would confirm a guess about a hidden preemptor.
        as_preemptor = self._is_party("asker") & self.scope.covers("asker_queue")
        return self._evictions(as_preemptor, "displaced")

    def _is_party(self, side: str) -> Q:
        # An eviction names only the top controller, so an owning pod and a Job that is part of a
        # larger workload are found by their pods' UIDs.
        key = workload_key(self.kwargs["namespace"], self.workload)
        return Q((f"{side}_workload", key)) | Q((f"{side}_uid__in", self.members.values("uid")))

    def _evictions(self, matching: Q, parameter: str) -> Table[Eviction]:
        evictions = self.scope.filter_visible(Eviction.objects.filter(matching))
        return Table(self.request, evictions.order_by("-id"), parameter, FEW_ROWS)
