import pytest

from scheduler.core.api.selector_syntax import parse_selector

NODES = {
    "a": {"rack": "r1", "example.com/gpus": "8"},
    "b": {"rack": "r2", "example.com/gpus": "2", "spot": ""},
    "c": {"in": "in"},
}


@pytest.mark.parametrize(
    ("text", "selected"),
    [
        ("rack=r1", "a"),
        (" rack == r2 ", "b"),
        ("rack!=r1", "bc"),
        ("rack in (r1,r2)", "ab"),
        ("rack in( r2 , r3 )", "b"),
        ("rack notin (r1, r3)", "bc"),
        ("rack", "ab"),
        ("! rack", "c"),
        ("spot=", "b"),
        ("spot in ()", "b"),
        ("example.com/gpus>2", "a"),
        ("example.com/gpus<8", "b"),
        ("rack in (r1,r2),!spot,example.com/gpus notin (1,2)", "a"),
        ("rack=r1,rack=r2", ""),
        ("in in (in)", "c"),
    ],
)
def test_a_selector_means_what_it_does_to_kubectl(text, selected):
    selector = parse_selector(text)
    assert "".join(name for name, labels in NODES.items() if selector.matches(labels)) == selected


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("", "A requirement is empty"),
        ("rack=r1,", "A requirement is empty"),
        ("rack in (r1,r2", r'"rack in \(r1" is not a requirement'),
        ("rack in r1", "is not a requirement"),
        ("rack=r1 zone=a", "is not a requirement"),
        ("!rack=r1", "is not a requirement"),
        ("=r1", "is not a requirement"),
        ("rack: r1", "is not a requirement"),
        ("a/b/c=1", '"a/b/c" is not a label key'),
        ("rack=r*", r'"r\*" is not a label value'),
        ("rack in (r1 r2)", '"r1 r2" is not a label value'),
        ("rack=" + "r" * 200, '"r{80}…" is not a label value'),
        ("gpus>many", "needs a whole number after >"),
    ],
)
def test_a_mistake_is_quoted(text, problem):
    with pytest.raises(ValueError, match=problem):
        parse_selector(text)
