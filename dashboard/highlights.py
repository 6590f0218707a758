"""The nodes of the workload, application or pod that a link to the nodes page names."""

from dataclasses import dataclass

from django import forms
from django.urls import reverse

from api.auth.access import Scope
from dashboard.filters import MAX_FILTER_LENGTH
from scheduler.models import Reservation
from scheduler.models.base import split_workload_key
from scheduler.models.workload import TaskQuerySet


def _hidden() -> forms.CharField:
    return forms.CharField(
        required=False, strip=False, max_length=MAX_FILTER_LENGTH, widget=forms.HiddenInput
    )


class HighlightForm(forms.Form):
    workload = _hidden()  # As `namespace/Kind/name`.
    application = _hidden()  # As `namespace/id`.
    pod = _hidden()  # Its UID.
    queue = _hidden()  # This one picks out GPUs rather than nodes.


@dataclass(frozen=True)
class Highlight:
    title: str
    url: str  # Empty if the reader can see no such thing.
    running: frozenset[str] = frozenset()  # Both hold the names of nodes.
    reserved: frozenset[str] = frozenset()

    @property
    def nodes(self) -> frozenset[str]:
        return self.running | self.reserved


def find(scope: Scope, workload: str, application: str, pod: str) -> Highlight | None:
    if workload:
        namespace, named = split_workload_key(workload)
        pods = scope.tasks().of_workload(namespace, named)
        if not pods.exists():
            return Highlight(workload, "")
        url = reverse("workload", args=[namespace, named.kind, named.name])
        return _of_pods(scope, pods, str(named), url)
    if application:
        namespace, _, name = application.partition("/")
        pods = scope.tasks().filter(namespace=namespace, application=name)
        if not (name and (member := pods.last())):
            return Highlight(application, "")
        url = reverse("application", args=[namespace, name])
        return _of_pods(scope, pods, member.application_title, url)
    if pod:
        pods = scope.tasks().filter(uid=pod)
        if not (found := pods.first()):
            return Highlight(pod, "")
        return _of_pods(scope, pods, found.name, reverse("pod", args=[pod]))
    return None


def _of_pods(scope: Scope, pods: TaskQuerySet, title: str, url: str) -> Highlight:
    running = pods.running().values_list("node", flat=True)
    # A gang's reservation is stored under the UID of its first member.
    reservations = scope.filter_visible(Reservation.objects.filter(uid__in=pods.values("uid")))
    reserved = (name for nodes in reservations.values_list("nodes", flat=True) for name in nodes)
    return Highlight(title, url, frozenset(running), frozenset(reserved))
