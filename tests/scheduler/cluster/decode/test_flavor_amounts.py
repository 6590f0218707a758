import json

import pytest

from scheduler.cluster import names
from scheduler.cluster.decode.amounts import declared
from scheduler.cluster.decode.problems import UnreadableError
from scheduler.cluster.simulator import manifests
from tests.support.decoding import read


def with_quota(amounts):
    return read(manifests.namespace("team", {names.NAMESPACE_QUOTA: json.dumps(amounts)}))


def test_a_namespaces_quota_may_name_a_flavor():
    namespace = with_quota({"vcore@spot": "1.5", "a.io/gpu@h100": "2"})

    assert (namespace.quota.max, namespace.problem) == ({"cpu@spot": 1500, "a.io/gpu@h100": 2}, "")


@pytest.mark.parametrize("keys", [["cpu@"], ["cpu@Spot"], ["@spot"], ["cpu@a", "vcore@a"]])
def test_a_malformed_flavor_is_a_problem(keys):
    namespace = with_quota(dict.fromkeys(keys, "1"))

    assert names.NAMESPACE_QUOTA in namespace.problem
    assert namespace.quota.max == {}


def test_a_request_may_not_name_a_flavor():
    with pytest.raises(UnreadableError, match="not the name of a resource"):
        declared({"cpu@spot": "1"})
