from collections import defaultdict
from dataclasses import dataclass, field

from django.db.models import Count, Q
from django.utils.functional import cached_property

from dashboard.filters import ApplicationFilters
from dashboard.tables import FEW_ROWS, Table
from dashboard.views.base import OLDEST_FIRST, DetailPage, ListPage
from scheduler.core.api.objects.workloads import Workload
from scheduler.core.api.resources import PODS
from scheduler.core.api.rows import TaskState
from scheduler.models import Application, Reservation, Task
from scheduler.models.base import stored_workload
from scheduler.models.workload import TaskQuerySet, is_generated_gang_id


@dataclass
class Contents:
    """What an application's unfinished pods say of it."""

    workloads: list[Workload] = field(default_factory=list)
    admitted: int = 0  # The application's row counts these as allocated, but they still wait.


def _contents(tasks: TaskQuerySet, applications: list[Application]) -> list[Contents]:
    pods = tasks.unfinished().filter(application__in=[each.name for each in applications])
    groups = pods.values_list("namespace", "application", "workload_kind", "workload_name")
    found: defaultdict[tuple[str, str], Contents] = defaultdict(Contents)
    counted = groups.annotate(admitted=Count("id", filter=Q(state=TaskState.ADMITTED)))
    for namespace, application, kind, name, admitted in counted:
        contents = found[namespace, application]
        contents.admitted += admitted
        if workload := stored_workload(kind, name):
            contents.workloads.append(workload)
    return [found[each.namespace, each.name] for each in applications]


class ApplicationList(ListPage[Application]):
    template_name = "dashboard/applications.html"
    refresh_topics = "applications tasks"
    section = "applications"
    title = "Applications"
    queryset = Application.objects.order_by("submitted", "id")
    filterset_class = ApplicationFilters

    @cached_property
    def rows(self) -> list[tuple[Application, Contents]]:
        applications = self.table.rows
        return list(zip(applications, _contents(self.scope.tasks(), applications), strict=True))


class ApplicationPage(DetailPage[Application]):
    template_name = "dashboard/application.html"
    section = "applications"
    model = Application
    context_name = "application"
    not_found_message = "No such application is known, and none of its pods is still kept."

    @property
    def members(self) -> dict[str, str]:
        return {"namespace": self.kwargs["namespace"], "application": self.kwargs["name"]}

    def find(self) -> Application | None:
        if application := super().find():
            return application
        # An application's row is deleted with its last pod, but finished pods still link here.
        if pod := self.scope.tasks().filter(**self.members).order_by(*OLDEST_FIRST).first():
            ended = Application(
                **self.kwargs, queue=pod.queue, user=pod.user, submitted=pod.created
            )
            if is_generated_gang_id(ended.name):
                ended.workload_kind, ended.workload_name = pod.workload_kind, pod.workload_name
            return ended
        return None

    def title_for(self, subject: Application) -> str:
        return f"{subject.namespace}/{subject.title}"

    @cached_property
    def contents(self) -> Contents:
        return _contents(self.scope.tasks(), [self.subject])[0]

    @property
    def running_pods(self) -> int:
        return max(int(self.subject.allocated.get(PODS, 0)) - self.contents.admitted, 0)

    @cached_property
    def pods(self) -> Table[Task]:
        pods = self.scope.tasks().filter(**self.members).order_by("-created", "id")
        return Table(self.request, pods, "pods")

    @cached_property
    def reservations(self) -> Table[Reservation]:
        reservations = self.scope.filter_visible(Reservation.objects.filter(**self.members))
        return Table(self.request, reservations.order_by("since", "uid"), "reservations", FEW_ROWS)
