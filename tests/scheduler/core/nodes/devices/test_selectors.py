import subprocess
import sys

import pytest

from scheduler.core.nodes.devices import cel_runtime, selectors
from tests.support.core.devices import ATTRIBUTES, CAPACITY, DRIVER, device

A100 = device(model="NVIDIA A100", index=2, healthy=True, compute="8.0.0+build")


def select(expression, given=A100):
    return selectors.select((expression,), DRIVER, given)


@pytest.mark.parametrize(
    ("expression", "accepted"),
    [
        (f"device.driver == '{DRIVER}'", True),
        (f"{ATTRIBUTES}.healthy", True),
        (f"{ATTRIBUTES}['index'] > 1.5", True),
        (f"{ATTRIBUTES}.index == '2'", False),
        (f"{ATTRIBUTES}.model.lowerAscii().matches('^.*a100$')", True),
        (f"{ATTRIBUTES}.model.find('[0-9]+') == '100'", True),
        (f"{ATTRIBUTES}.model.findAll('[A-Z]', 2) == ['N', 'V']", True),
        (f"has({ATTRIBUTES}.link)", False),
        (f"{ATTRIBUTES}.?link.orValue(7) == 7", True),
        (f"{ATTRIBUTES}.link == 1 || true", True),
        (f"'model' in {ATTRIBUTES}", True),
        (f"{ATTRIBUTES}.size() == 4", True),
        (f"{ATTRIBUTES}.exists(key, key == 'index')", True),
        (f"cel.bind(gpu, {ATTRIBUTES}, gpu.index == 2)", True),
        ("!has(device.attributes['other.example.com'].model)", True),
        ("'other.example.com' in device.attributes", False),
        (f"{CAPACITY}.memory == quantity('40960Mi')", True),
        (f"{CAPACITY}.memory.isGreaterThan(quantity('40Gi'))", False),
        (f"{CAPACITY}.memory.compareTo(quantity('40G')) == 1", True),
        (f"{CAPACITY}.memory.sub(quantity('39Gi')).add(1).asInteger() == 1073741825", True),
        ("isQuantity('1GB') || quantity('500m').isInteger() || sign(quantity('-1')) > 0", False),
        (f"{ATTRIBUTES}.compute == semver('8.0.0')", True),
        (f"{ATTRIBUTES}.compute.isLessThan(semver('10.0.0'))", True),
        (f"{ATTRIBUTES}.compute.isGreaterThan(semver('8.0.0-rc.1'))", True),
        (f"{ATTRIBUTES}.compute.major() == 8 && semver('v08', true) == semver('8.0.0')", True),
        ("isSemver('8.0') || !isSemver('1.0.00-rc', true)", False),
        (f"sets.contains([1, 2], [{ATTRIBUTES}.index]) && [3, 1].max() == 3", True),
    ],
)
def test_a_selector_means_what_it_does_in_kubernetes(expression, accepted):
    assert select(expression) == (accepted, "")


@pytest.mark.parametrize(
    ("expression", "words"),
    [
        (f"{ATTRIBUTES}.modle == 'x'", "selector #0: CEL runtime error: no such key: modle"),
        ("device.attributes['other.example.com'].model == 'x'", "no such key: model"),
        (f"{ATTRIBUTES}.index > '1'", "no such overload"),
        (f"{CAPACITY}.memory.compareTo({ATTRIBUTES}.compute) > 0", "no such overload"),
        ("quantity('1GB') == quantity('1G')", "is not a quantity"),
        (f"{ATTRIBUTES}.model", "could not be converted to bool"),
        ("isURL('x')", "cannot compile this CEL expression"),
        ("lists.range(200).all(a, lists.range(200).all(b, true))", "budget exceeded"),
    ],
)
def test_an_error_rules_out_the_device_and_says_why(expression, words):
    accepted, error = select(expression)
    assert not accepted
    assert words in error


def test_devices_that_differ_only_in_what_a_selector_ignores_share_one_evaluation(monkeypatch):
    calls, run = [], cel_runtime.run
    monkeypatch.setattr(cel_runtime, "run", lambda *given: calls.append(given) or run(*given))
    devices = [device(uuid=f"GPU-{i}", parity=i % 2) for i in range(50)]
    results = [select(f"{ATTRIBUTES}.parity == 1", each)[0] for each in devices]
    assert (results, len(calls)) == ([False, True] * 25, 2)


def test_a_cluster_with_no_devices_does_not_load_the_library():
    program = """
import sys
from scheduler.core import dry_run, explain, shadow
from tests.support.core.devices import GPU_CLASS
from tests.support.core.world import World, node, pod
world = World(None, GPU_CLASS, node("n1", gpu=1), pod("p", gpu=1))
print(world.placed(), [name for name in sys.modules if name.startswith(("cel_", "semver"))])
"""
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert result.stdout == "{'p': 'n1'} []\n", result.stderr
