"""Random edits of random files, in random styles, read back as wanted and keep the other lines."""

import json
import re
from random import Random

import pytest
import yaml
from msgspec.structs import replace

from scheduler.config import dump, put_queue, read, remove_queue
from scheduler.config.rewriting import rewrite
from scheduler.core.api.config import (
    Acl,
    Config,
    DeviceResource,
    Flavor,
    LimitSpec,
    NodeSort,
    QueueSpec,
    Quota,
    Rule,
    RuleFilter,
    Template,
)

TEXTS = [
    "x",
    "010",
    "null",
    "a: b",
    "# c",
    "it's",
    '"',
    "two\nlines",
    "é😀",
    "[a, b]",
    "\u2028",
    "*",
]
FREE_KEYS = ("nodelabels", "max", "guaranteed", "maxresources", "resourceweights", "properties")


def some(random, choices):
    return random.sample(choices, random.randint(0, min(3, len(choices))))


def amounts(random):
    return {name: random.choice([1500, 2000]) for name in some(random, ["cpu", "a.io/gpu"])}


def limits(random):
    lists = some(random, [("ana",), ("raj", "on"), ("li", "y", "null")])
    return tuple(LimitSpec(users, (), {}, 1, random.choice(["", *TEXTS])) for users in lists)


def properties(random):
    return {key: random.choice(TEXTS) for key in some(random, ["note", "Note", "<<", "a b"])}


def acl(random):
    return random.choice([Acl(), Acl(), Acl(everybody=True), Acl(("ana",)), Acl((), ("ops",))])


def template(random):
    made = Template(Quota(amounts(random)), properties(random))
    return random.choice([None, made]) if made != Template() else None


def rule(random):
    who = RuleFilter(random.random() < 0.5, ("ana", "raj")[: random.randint(1, 2)])
    parent = rule(random) if random.random() < 0.3 else None
    name = random.choice(["user", "provided"])
    return Rule(name, "", random.random() < 0.5, parent, random.choice([None, who]))


def node_sort(random):
    weights = {name: random.choice([1.0, 2.5]) for name in some(random, ["cpu", "memory", "pods"])}
    return random.choice(
        [None, *(NodeSort(kind, weights or NodeSort().weights) for kind in (False, True))]
    )


def hardware(random):
    names = some(random, ["h100", "010", "true"])
    random.shuffle(names)
    values = ["", "null", "A100", "1.0"]
    return {
        "flavors": tuple(
            Flavor(name, {key: random.choice(values) for key in [name, *some(random, ["K", "k"])]})
            for name in names
        ),
        "topology": tuple(some(random, ["a.io/zone", "Rack", "on"])),
        "devices": tuple(
            DeviceResource(name, random.choice(["a.io/gpu", "b.io/gpu"]))
            for name in some(random, ["gpu.a.io", "1"])
        ),
    }


# By the key of the file that each one is written under.
QUEUE_SETTINGS = {
    "submitacl": ("submit_acl", acl),
    "properties": ("properties", properties),
    "limits": ("limits", limits),
    "childtemplate": ("template", template),
}


def queue(random, name, depth):
    names = some(random, ["a", "b", "010"]) if depth < 2 else []
    settings = {field: make(random) for field, make in QUEUE_SETTINGS.values()}
    return QueueSpec(
        name,
        is_parent=bool(names) or not depth or random.random() < 0.2,
        quota=Quota(amounts(random) if depth == 2 else {}),
        children=tuple(queue(random, child, depth + 1) for child in names),
        **settings,
    )


def random_edit(random, config):
    """The edited configuration, and how the lines that it may change are labelled."""
    path, spec = random.choice(list(config.root.walk()))
    match random.choice(["rules", "sort", "hardware", "add", "remove", "quota", *["setting"] * 2]):
        case "rules":
            rules = [*some(random, config.rules), *some(random, [rule(random)])]
            random.shuffle(rules)
            return replace(config, rules=tuple(rules)), "placementrules"
        case "sort":
            edited = replace(config, node_sort=node_sort(random), preemption=random.random() < 0.5)
            return edited, "nodesortpolicy|preemption"
        case "hardware":
            return replace(config, **hardware(random)), "flavors|topology|devices"
        case "add" if path.count(".") < 2:
            new = queue(random, "new", path.count(".") + 1)
            return put_queue(config, f"{path}.new", new), "nothing"
        case "remove" if path != "root":
            return remove_queue(config, path), rf"{path}[ .].*|{path.rpartition('.')[0]} queues"
        case "quota" if path.count(".") == 2:
            spec = replace(spec, quota=Quota(amounts(random)))
            return put_queue(config, path, spec), f"{path} resources"
    key = random.choice(list(QUEUE_SETTINGS))
    field, make = QUEUE_SETTINGS[key]
    return put_queue(config, path, replace(spec, **{field: make(random)})), f"{path} {key}"


def labelled(random, value, label="", path="", key=""):
    """A value's lines in block style. Each ends in a comment that names its queue and setting."""
    if isinstance(value, list):
        items = [labelled(random, item, label, path, key) for item in value]
        return [f"{' ' if n else '-'} {line}" for lines in items for n, line in enumerate(lines)]
    if not isinstance(value, dict):
        return [f"{flow(value)}  #{label}"]
    if key == "queues":
        path, label = f"{path}.{value['name']}".strip("."), ""
    lines = []
    for name, inner in value.items():
        own = label or ("" if name == "partitions" else f"{path} {name}".strip())
        written = flow(name if key in FREE_KEYS else random.choice([name, name.title()]))
        must_nest = name in ("partitions", "queues")
        if isinstance(inner, dict | list) and (must_nest or random.random() < 0.7):
            indent = " " * random.choice([0, 2] if isinstance(inner, list) else [2, 4])
            lines.append(f"{written}:  #{own}")
            lines += [indent + line for line in labelled(random, inner, own, path, name)]
        else:
            lines.append(f"{written}: {flow(inner)}  #{own}")
    return lines


def flow(value):
    if isinstance(value, str) and value.isalpha() and value not in ("null", "on"):
        return value
    return as_json(value)


def as_json(value, **options):
    return json.dumps(value, ensure_ascii=False, **options).replace("\u2028", "\\u2028")


def shared(value, seen):
    """Equal collections become one object, which the library writes as an anchor and aliases."""
    if isinstance(value, dict):
        value = {key: shared(inner, seen) for key, inner in value.items()}
    elif isinstance(value, list):
        value = [shared(inner, seen) for inner in value]
    return seen.setdefault(repr(value), value)


def with_aliases(random, document):
    style = random.choice([None, True, False])
    other = {**document["partitions"][0], "name": "other"}
    partitions = random.sample([other, *document["partitions"]], 2)
    return yaml.dump(
        shared({"partitions": partitions}, {}),
        Dumper=yaml.CSafeDumper,
        default_flow_style=style,
        sort_keys=random.random() < 0.5,
    )


def with_comments_in_flow(random, document):
    lines = as_json(document, indent=2).split("\n")
    return "\n".join(line + random.choice(["", " # a, b", "\n  # c"]) for line in lines)


def random_file(random):
    rules = tuple(rule(random) for _ in range(random.randint(0, 3)))
    config = Config(queue(random, "root", 0), rules, node_sort(random), **hardware(random))
    return config, yaml.load(dump(config), yaml.CSafeLoader)


def partitions_named(name, text):
    return [
        each for each in yaml.load(text, yaml.CSafeLoader)["partitions"] if each["name"] == name
    ]


SEEDS = range(100)


def test_lines_of_other_settings_stay_as_they_were():
    for seed in SEEDS:
        config, document = random_file(random := Random(seed))
        lines = labelled(random, document)
        wanted, touched = random_edit(random, config)
        text = rewrite("\n".join(lines), config, wanted)
        assert read(text.encode()).config == wanted, seed
        untouched = [line for line in lines if not re.fullmatch(touched, line.rpartition("#")[2])]
        remaining = iter(text.split("\n"))
        assert all(line in remaining for line in untouched), seed


@pytest.mark.parametrize("style", ["aliases", "json", "comments in flow"])
def test_a_series_of_edits_reads_back_as_wanted(style):
    for seed in SEEDS[: len(SEEDS) // 5]:
        config, document = random_file(random := Random(seed))
        text = original = {
            "aliases": with_aliases(random, document),
            "json": as_json(document, indent=random.choice([None, 2, 4])),
            "comments in flow": with_comments_in_flow(random, document),
        }[style]
        for _ in range(5):
            wanted, _ = random_edit(random, config)
            text, config = rewrite(text, config, wanted), wanted
            assert read(text.encode()).config == wanted, seed
        assert partitions_named("other", text) == partitions_named("other", original), seed
        if style == "json":
            assert json.loads(text) == yaml.load(text, yaml.CSafeLoader), seed
