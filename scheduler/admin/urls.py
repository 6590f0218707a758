"""The admin's pages that belong to no model."""

from collections.abc import Callable

from django.contrib.admin import AdminSite
from django.http import HttpResponseBase
from django.urls import URLPattern, path
from django.views.generic import RedirectView

from scheduler.admin import history, pages, policy_and_file, rules


def patterns(site: AdminSite) -> list[URLPattern]:
    routes: dict[str, tuple[str, Callable[..., HttpResponseBase]]] = {
        "rules": ("rules/", rules.RuleList.as_view()),
        "rule_add": ("rules/add/", rules.AddRule.as_view()),
        "rule_change": ("rules/<int:position>/change/", rules.ChangeRule.as_view()),
        "rule_delete": ("rules/<int:position>/delete/", rules.RemoveRule.as_view()),
        "policy": ("policy/", policy_and_file.Policy.as_view()),
        "hardware": ("hardware/", policy_and_file.Hardware.as_view()),
        "file": ("file/", policy_and_file.File.as_view()),
        "download": ("file/download/", policy_and_file.download),
        "restore": ("scheduler/configrevision/<int:earlier>/restore/", history.Restore.as_view()),
        # There is one page for changing one's own password, the dashboard's.
        "password_change": ("password_change/", RedirectView.as_view(pattern_name="password")),
        "rollout": ("rollout/<int:number>/", pages.rollout),
    }
    return [path(route, site.admin_view(view), name=name) for name, (route, view) in routes.items()]
