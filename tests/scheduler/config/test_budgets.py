"""Budgets and the properties of fair share in a queue file."""

import pytest

from scheduler.config import dump
from scheduler.config.changes import changes
from scheduler.config.leads import ForbiddenChangeError, check_lead_change
from scheduler.core.api.budget import Budget, Period
from tests.support.queue_files import errors, file, queue, queue_a, reading

H100 = "flavors: [{name: h100, nodelabels: {model: h100}}]"


def budget(hours="vcore: 10", period="week"):
    return f"budget: {{period: {period}, hours: {{{hours}}}}}"


def test_a_budget_is_read_and_written_back():
    hours = "vcore: 0.05, memory: 1e6, nvidia.com/gpu@h100: 5000, pods: 0"
    config = reading(file(f"{{name: a, {budget(hours, 'Month')}}}", partition=H100)).config
    expected = {"cpu": 0.05, "memory": 1e6, "nvidia.com/gpu@h100": 5000, "pods": 0}
    assert config.root.children[0].budget == Budget(Period.MONTH, expected)
    assert reading(dump(config)).config == config
    assert queue_a("budget: null").budget is None


@pytest.mark.parametrize(
    ("text", "field", "words"),
    [
        (budget(period="year"), "budget.period", "cannot be 'year'"),
        ("budget: {hours: {vcore: 1}}", "budget.period", "has no period"),
        ("budget: {period: day}", "budget.hours", "has no hours"),
        ("budget: 5000", "budget", "must be a mapping"),
        ("budget: {period: day, hours: 5000}", "budget.hours", "must be a mapping"),
        (budget("gpu: 5"), "budget.hours.gpu", "no pod can ask"),
        (budget("vcore@spot: 5"), "budget.hours.cpu@spot", "not declared"),
        (budget("memory: 4Gi"), "budget.hours.memory", "GiB-hours as a plain number"),
        (budget("vcore: 5h"), "budget.hours.cpu", "not a number of hours"),
        (budget("vcore: .nan"), "budget.hours.cpu", "not a number of hours"),
        (budget("vcore: -1"), "budget.hours.cpu", "negative"),
        (budget("vcore: 1e-9"), "budget.hours.cpu", "too small"),
        (budget("vcore: 1e99"), "budget.hours.cpu", "too large"),
        ("properties: {fairshare.halflife: 7}", "properties.fairshare.halflife", "with a unit"),
        ("properties: {fairshare.halflife: 1ns}", "properties.fairshare.halflife", "a second"),
        ("properties: {runtime.max: 1ns}", "properties.runtime.max", "whole seconds"),
        ("properties: {runtime.default: 1.5s}", "properties.runtime.default", "whole seconds"),
    ],
)
def test_a_bad_setting_is_refused_at_its_field(text, field, words):
    (problem,) = errors(queue(text))
    assert (problem.queue, problem.field) == ("root.a", field)
    assert words in str(problem)


@pytest.mark.parametrize(
    ("text", "warns"),
    [
        (queue("properties: {fairshare.halflife: 7d}"), True),
        (queue("parent: true, childtemplate: {properties: {fairshare.halflife: 7d}}"), True),
        (queue("properties: {preemption.borrowed: fairshare}"), True),
        (
            file(
                "{name: a}",
                "properties: {preemption.borrowed: fairshare}",
                "preemption: {enabled: false}",
            ),
            True,
        ),
        (queue("properties: {fairshare.halflife: 7d, application.sort.policy: fair}"), False),
        (
            file(
                "{name: a}", "properties: {fairshare.halflife: 7d, preemption.borrowed: fairshare}"
            ),
            False,
        ),
    ],
)
def test_a_setting_that_would_do_nothing_is_warned_of(text, warns):
    assert ["has no effect" in each.message for each in reading(text).warnings] == [True] * warns


def test_a_change_is_listed():
    before, after = (
        reading(queue(each)).config for each in (budget(), budget("vcore: 0.5", "day"))
    )
    assert list(map(str, changes(before, after))) == [
        "root.a: budget period: week → day",
        "root.a: budget cpu: 10 core-hours → 0.5 core-hours",
    ]


@pytest.mark.parametrize(
    ("top", "child", "refused"),
    [
        (budget("vcore: 11"), "", ["budget.hours.cpu"]),
        ("", "", ["budget.hours.cpu"]),
        (budget(period="day"), "", ["budget.period"]),
        (budget("vcore: 9, memory: 5"), "", []),
        (budget(), budget("vcore: 99", "day"), []),
    ],
)
def test_a_lead_shares_out_a_budget_but_cannot_raise_it(top, child, refused):
    before, after = (
        reading(queue(f"queues: [{{name: x, {below}}}], {own}")).config
        for own, below in ((budget(), ""), (top, child))
    )
    fields = []
    try:
        check_lead_change(before, after, lambda path: path.startswith("root.a"))
    except ForbiddenChangeError as error:
        fields = [each.field for each in error.problems]
    assert fields == refused
