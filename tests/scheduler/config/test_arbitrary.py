"""Any input gives a configuration that survives export, or a refusal that says what to do."""

from pathlib import Path

import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from scheduler.config import ConfigError, dump, read
from scheduler.core.api.config import (
    Acl,
    Config,
    LimitSpec,
    NodeSort,
    QueueSpec,
    Quota,
    Rule,
    RuleFilter,
    Template,
)

EXAMPLES = sorted((Path(__file__).parents[3] / "examples" / "queues").glob("*.yaml"))
WORDS = """
partitions name queues parent resources max guaranteed vcore cpu memory limits users groups
maxresources maxapplications properties childtemplate submitacl placementrules filter type value
create fixed tag user root root.a a.b * ( << 0 4 -1 1.5Gi true queues.yaml queues.yaml.gz binaryData
metadata configuration"""
CHARACTERS = "aZ09 \t\r\n:#-*&!|>%@`~,?=<[]{}'\"\\\x01\x7f\x85\xa0é\u2028\ufeff\uffff\U0001f600"

any_text = st.text(CHARACTERS, min_size=1, max_size=12)
words = st.sampled_from(WORDS.split())
trees = st.recursive(
    words | any_text | st.none() | st.integers() | st.floats() | st.booleans(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(words, inner, max_size=4),
    max_leaves=12,
)


def is_read_or_refused(data):
    try:
        config = read(data).config
    except ConfigError as error:
        problems = error.problems
    else:
        return read(dump(config).encode()).config == config
    return bool(problems) and all(problem.message and problem.suggestion for problem in problems)


def slots(tree):
    """Every place in a document that holds a value."""
    if isinstance(tree, dict | list):
        for key in tree if isinstance(tree, dict) else range(len(tree)):
            yield tree, key
            yield from slots(tree[key])


@given(st.binary() | trees.map(lambda tree: yaml.dump(tree, encoding="utf-8")))
@settings(max_examples=150)
def test_arbitrary_bytes_and_trees(data):
    assert is_read_or_refused(data)


@given(st.sampled_from(EXAMPLES), st.integers(0, 900), st.integers(0, 20), st.binary(max_size=4))
@settings(max_examples=150)
def test_a_good_file_with_some_bytes_changed(example, start, length, patch):
    data = example.read_bytes()
    assert is_read_or_refused(data[:start] + patch + data[start + length :])


@given(st.sampled_from(EXAMPLES), st.data())
@settings(max_examples=150)
def test_a_good_file_with_any_value_in_any_place(example, data):
    document = yaml.load(example.read_bytes(), yaml.CSafeLoader)
    places = list(slots(document))
    holder, key = places[data.draw(st.integers(0, len(places) - 1))]
    holder[key] = data.draw(trees)
    assert is_read_or_refused(yaml.dump(document, Dumper=yaml.CSafeDumper, encoding="utf-8"))


def tuples(elements, **options):
    return st.lists(elements, max_size=3, **options).map(tuple)


# Each of these names is something other than text to YAML 1.1.
people = st.sampled_from(["null", "on", "y", "No", "true", "a:b", "_1"])
queue_names = st.sampled_from(["null", "010", "1:30", "-", "#", "@", "1e3", "root", "0x1f", "a:"])
resources = st.sampled_from(["cpu", "memory", "pods", "nvidia.com/gpu", "<<", "~"])
amounts = st.dictionaries(resources, st.integers(0, 2**63 - 1), max_size=3)
counts = st.integers(1, 2**63 - 1)
properties = st.dictionaries(any_text, any_text, max_size=2)
acls = st.builds(Acl, tuples(people), tuples(people)) | st.just(Acl(everybody=True))
limits = st.builds(LimitSpec, st.tuples(people), max_applications=st.just(1), description=any_text)
leaves = st.builds(
    QueueSpec,
    queue_names,
    st.booleans(),
    st.builds(Quota, amounts, max_applications=counts),
    acls,
    acls,
    properties,
    st.tuples(limits),
    st.builds(Template, st.builds(Quota, amounts, amounts, counts), properties),
)
filters = st.none() | st.builds(RuleFilter, st.booleans(), tuples(people), tuples(people))
rule_names = st.sampled_from(["provided", "user", "tag"])
parents = st.none() | st.builds(Rule, rule_names, any_text, filter=filters)
rules = st.builds(Rule, rule_names, any_text, st.booleans(), parents, filters)
configs = st.builds(
    Config,
    tuples(leaves, unique_by=lambda leaf: leaf.name).map(
        lambda children: QueueSpec("root", is_parent=True, children=children)
    ),
    tuples(rules),
    st.sampled_from([None, NodeSort()])
    | st.builds(NodeSort, st.booleans(), st.dictionaries(resources, st.floats(0, 1e9), min_size=1)),
    st.booleans(),
    st.booleans(),
)


@given(configs)
@settings(max_examples=50)
def test_an_export_imports_to_the_same_thing(config):
    # Only a stored revision can have resources with such names.
    assert read(dump(config).encode(), stored=True).config == config
