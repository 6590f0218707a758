"""Flavors, topology and devices in a queue file, and quotas that name a flavor."""

import pytest

from scheduler.config import dump, find_queue, read, read_amount, resource_name
from scheduler.config.changes import changes
from scheduler.config.edits import dynamic_spec, excerpt
from scheduler.core.api.config import DeviceResource, Flavor, NodeSort, Quota
from tests.support.queue_files import errors, file, queue, reading

FLAVORS = "flavors: [{name: h100, nodelabels: {m: H100}}, {name: spot, nodelabels: {spot: true}}]"
EVERYTHING = f"{FLAVORS}, topology: [a.io/zone, rack], devices: [{{class: g, resource: a.io/gpu}}]"


def flavored(settings):
    return file(f"{{name: a, {settings}}}", partition=FLAVORS)


def flavors(*labels):
    entries = (f"{{name: f{i}, nodelabels: {{{each}}}}}" for i, each in enumerate(labels))
    return f"flavors: [{', '.join(entries)}]"


def numbered(pattern, count):
    return ", ".join(pattern.replace("#", str(number)) for number in range(count))


def test_the_keys_are_read_and_written():
    quota = "resources: {max: {vcore@spot: 1.5, memory@spot: 0.5Gi, a.io/gpu@h100: 0}}"
    parsed = reading(file(f"{{name: a, {quota}}}", partition=EVERYTHING))
    config = parsed.config

    assert config.flavors == (Flavor("h100", {"m": "H100"}), Flavor("spot", {"spot": "true"}))
    assert config.topology == ("a.io/zone", "rack")
    assert config.devices == (DeviceResource("g", "a.io/gpu"),)
    maximum = {"cpu@spot": 1500, "memory@spot": 2**29, "a.io/gpu@h100": 0}
    assert (find_queue(config, "root.a").quota.max, parsed.warnings) == (maximum, ())
    assert reading(dump(config)).config == config
    assert reading(dump(excerpt(config, "root.a".__eq__))).config.flavors == config.flavors


@pytest.mark.parametrize(
    ("policy", "expected"),
    [
        ("", None),
        ("nodesortpolicy: {}", None),
        ("nodesortpolicy: {type: '', resourceweights: {}}", None),
        ("nodesortpolicy: {type: fair}", NodeSort()),
        ("nodesortpolicy: {resourceweights: {vcore: 1, memory: 1}}", NodeSort()),
    ],
)
def test_any_explicit_node_sort_policy_differs_from_none(policy, expected):
    config = reading(file(partition=policy)).config

    assert config.node_sort == reading(dump(config)).config.node_sort == expected


@pytest.mark.parametrize(
    ("partition", "field", "words"),
    [
        ("flavors: {h100: {m: x}}", "flavors", "must be a list"),
        ("flavors: [h100]", "flavors.0", "must be a mapping"),
        ("flavors: [{nodelabels: {m: x}}]", "flavors.0.name", "has no name"),
        ("flavors: [{name: H100, nodelabels: {m: x}}]", "flavors.0.name", "Write h100"),
        ("flavors: [{name: a@b, nodelabels: {m: x}}]", "flavors.0.name", "not a flavor name"),
        ("flavors: [{name: a, nodelabel: {m: x}}]", "flavors.0.node_labels", "Write nodelabels"),
        (flavors("m: x", "m: y").replace("f1", "f0"), "flavors.1.name", "two flavors"),
        (flavors("", "m: x"), "flavors.0.node_labels", "no node labels"),
        (flavors("a b: x"), "flavors.0.node_labels.a b", "not the key of a label"),
        (flavors("m: NVIDIA H100"), "flavors.0.node_labels.m", "not a label value"),
        (flavors("m: [a, b]"), "flavors.0.node_labels.m", "a single value"),
        (flavors("m: x", "m: x, n: y"), "flavors.1.node_labels", "Move it before 'f0'"),
        (flavors("m: x", "m: x"), "flavors.1.node_labels", "different labels"),
        (flavors(*(f"m: v{i}" for i in range(66))), "flavors.64", "more than 64"),
        (flavors(numbered("k#: x", 18)), "flavors.0.node_labels.k16", "more than 16"),
        ("topology: rack", "topology", "must be a list"),
        ("topology: [rack, zone, rack]", "topology.2", "twice"),
        ("topology: [rack=a]", "topology.0", "not the key of a label"),
        (f"topology: [{numbered('k#', 9)}]", "topology.8", "more than 8"),
        ("devices: [{class: g}]", "devices.0.resource", "has no resource"),
        ("devices: [{resource: a.io/g}]", "devices.0.device_class", "has no class"),
        ("devices: [{class: a/b, resource: a.io/g}]", "devices.0.device_class", "DeviceClass"),
        ("devices: [{class: g, resource: memory}]", "devices.0.resource", "extended"),
        ("devices: [{class: g, resource: a.io/g@x}]", "devices.0.resource", "extended"),
        (f"devices: [{numbered('{class: g, resource: a.io/g#}', 2)}]", "devices.1.device_class",
         "twice"),
        (f"devices: [{numbered('{class: g#, resource: a.io/g}', 65)}]", "devices.64", "than 64"),
    ],
)  # fmt: skip
def test_a_mistake_is_one_error_on_its_line(partition, field, words):
    (error,) = errors(file(partition=f"\n{partition}"))

    assert (error.line, error.field) == (2, field)
    assert words in error.advice


def test_a_narrower_flavor_may_come_first():
    assert len(reading(file(partition=flavors("m: x, n: y", "m: x"))).config.flavors) == 2


PLACES = [
    ("resources: {max: {%s: 1}}", "max"),
    ("resources: {guaranteed: {%s: 1}}", "guaranteed"),
    ("parent: true, childtemplate: {resources: {max: {%s: 1}}}", "template.max"),
    ("limits: [{users: [ana], maxresources: {%s: 1}}]", "limits.0.max"),
]


@pytest.mark.parametrize(("settings", "field"), PLACES)
def test_a_quota_names_only_a_declared_flavor(settings, field):
    assert reading(flavored(settings % "a.io/gpu@h100")).warnings == ()

    (error,) = errors(flavored(settings % "a.io/gpu@H100"))
    assert (error.queue, error.field) == ("root.a", f"{field}.a.io/gpu@H100")
    assert error.suggestion == "The flavors are h100, spot. Write a.io/gpu@h100"
    (error,) = errors(queue(settings % "a.io/gpu@h100"))
    assert "not declared" in error.message
    (error,) = errors(flavored(settings % "gpu@h100"))
    assert "no pod can ask" in error.message


@pytest.mark.parametrize(("settings", "field"), PLACES)
def test_an_undeclared_flavor_in_a_stored_revision_still_has_no_effect(settings, field):
    parsed = read(queue(settings % "nvidia.com/gpu@nvidia-l4").encode(), stored=True)

    assert "@" not in dump(parsed.config)
    assert [each.field for each in parsed.unsafe_settings] == [f"{field}.nvidia.com/gpu@nvidia-l4"]


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        (
            "resources: {max: {a.io/g: 8}, guaranteed: {a.io/g@h100: %d}}",
            "guaranteed a.io/g@h100 is 9, above the 8 of a.io/g in its max",
        ),
        (
            "resources: {max: {a.io/g: 10}, guaranteed: {a.io/g@h100: %d, a.io/g@spot: 2}}",
            "a.io/g@h100, a.io/g@spot add up to 11, above the 10",
        ),
        (
            "parent: true,"
            " childtemplate: {resources: {max: {pods: 8}, guaranteed: {pods@spot: %d}}}",
            "in the childtemplate",
        ),
        (
            "resources: {max: {pods: 10}}, queues: [{name: b, resources: {guaranteed: {pods: 2}}},"
            " {name: c, resources: {guaranteed: {pods@spot: %d}}}]",
            "flavors included, pods is 11, above the 10 in the max of root.a",
        ),
        (
            "resources: {guaranteed: {pods: 8}},"
            " queues: [{name: b, resources: {guaranteed: {pods@spot: %d}}}]",
            "above the 8 in its own guarantee",
        ),
    ],
)
def test_a_flavors_guarantee_fits_the_plain_bounds(settings, words):
    assert reading(flavored(settings % 8)).warnings == ()
    (error,) = errors(flavored(settings % 9))
    assert words in error.message


def test_zero_of_a_flavor_closes_it_to_a_queue_or_a_user():
    zero = "{a.io/gpu@h100: 0}"
    settings = f"resources: {{max: {zero}}}, limits: [{{users: [ana], maxresources: {zero}}}]"

    assert reading(flavored(settings)).warnings == ()


def test_a_plain_guarantee_below_its_flavors_is_a_warning():
    (warning,) = reading(flavored("resources: {guaranteed: {pods: 2, pods@spot: 3}}")).warnings

    assert warning.field == "guaranteed.pods@spot"


def test_a_templates_flavor_is_cut_to_the_plain_max_when_its_queue_is_configured():
    template = "childtemplate: {resources: {guaranteed: {pods@spot: 9}}}"
    config = reading(flavored(f"parent: true, resources: {{max: {{pods: 4}}}}, {template}")).config

    assert dynamic_spec(config, "root.a.new").quota == Quota(guaranteed={"pods@spot": 4})


def test_a_typed_resource_may_have_a_flavor_and_keeps_its_unit():
    assert read_amount(resource_name(" vcore@spot "), "0.5") == 500
    for text in ("cpu@", "cpu@a@b", "@spot"):
        with pytest.raises(ValueError, match=r"flavor|not a resource"):
            resource_name(text)
    with pytest.raises(ValueError, match="cores or millicores"):
        read_amount("cpu@spot", "32Gi")


def test_the_changes_are_listed():
    before = reading(file(partition=flavors("m: x"))).config
    after = reading(file(partition=f"{EVERYTHING}, nodesortpolicy: {{type: fair}}")).config

    assert sorted(map(str, changes(before, after))) == [
        "flavor f0: m=x → none",
        "flavor h100: none → m=H100",
        "flavor spot: none → spot=true",
        "node sort policy: default → fair",
        "order of flavors: none → h100, spot",
        "resource of device class g: none → a.io/gpu",
        "topology: none → a.io/zone, rack",
    ]
