"""Writes a pod's scheduling constraints back as the fields of a pod's spec."""

from collections.abc import Iterable, Sequence

from scheduler.cluster.decode.podspec import PREFERRED, REQUIRED
from scheduler.core.api.objects.constraints import Constraints, HostPort, PodTerm, Spread
from scheduler.core.api.objects.pod import Pod
from scheduler.core.api.objects.selectors import NodeTerm, Requirement, Selector

Fields = dict[str, object]
StoredTerm = dict[str, list[Fields]]  # A node selector term, as JSON.


def placement(constraints: Constraints) -> Fields:
    """Return the fields that decide which nodes a pod can run on, other than its host ports.

    Preferences about other pods are left out, because a node that ignores them still fits the pod.
    """
    affinity = {
        "nodeAffinity": _node_affinity(constraints),
        "podAffinity": _pod_affinity(constraints.affinity),
        "podAntiAffinity": _pod_affinity(constraints.anti_affinity),
    }
    fields: Fields = {
        "nodeSelector": {
            each.key: each.values[0] for each in constraints.node_selector.requirements
        },
        "tolerations": [
            {"key": each.key, "operator": each.operator, "value": each.value, "effect": each.effect}
            for each in constraints.tolerations
        ],
        "affinity": {name: rules for name, rules in affinity.items() if rules},
        "topologySpreadConstraints": [
            _spread(each) for each in constraints.spread if each.required
        ],
        "volumes": [
            {"name": f"claim-{index}", "persistentVolumeClaim": {"claimName": claim.name}}
            for index, claim in enumerate(constraints.claims)
        ],
        # Naming a template instead would create a second claim, which a ResourceQuota would count.
        "resourceClaims": [
            {"name": claim.entry, "resourceClaimName": claim.name}
            for claim in constraints.device_claims
            if claim.name
        ],
    }
    return {name: value for name, value in fields.items() if value}


def selected_label_keys(constraints: Constraints) -> set[str]:
    """Return the keys of the pod labels that the rules in `placement` look at."""
    selectors = [term.selector for term in (*constraints.affinity, *constraints.anti_affinity)]
    selectors += [each.selector for each in constraints.spread if each.required]
    return {each.key for selector in selectors if selector for each in selector.requirements}


def owner_reference(pod: Pod) -> dict[str, str]:
    return {"apiVersion": "v1", "kind": "Pod", "name": pod.name, "uid": pod.uid}


def container_port(port: HostPort) -> Fields:
    return {
        "containerPort": port.port,
        "hostPort": port.port,
        "hostIP": port.ip,
        "protocol": port.protocol,
    }


def node_selector(terms: Iterable[NodeTerm]) -> Fields:
    return {"nodeSelectorTerms": [_node_term(term) for term in terms]}


def narrowed_affinity(stored: Sequence[StoredTerm], narrowing: Sequence[NodeTerm]) -> Fields:
    """Return a patch of a gated pod's `affinity`, given its required terms as they are stored.

    The API server lets such terms only gain requirements at their ends, and compares the rest
    verbatim. An empty term matches no node, so it must stay empty.
    """
    if not stored:
        return {"nodeAffinity": {REQUIRED: node_selector(narrowing)}}
    (added,) = map(_node_term, narrowing)
    terms = [
        {key: [*term.get(key, ()), *added[key]] for key in added} if any(term.values()) else term
        for term in stored
    ]
    return {"nodeAffinity": {REQUIRED: {"nodeSelectorTerms": terms}}}


def _node_affinity(constraints: Constraints) -> Fields:
    fields: Fields = {}
    if constraints.node_affinity is not None:
        fields[REQUIRED] = node_selector(constraints.node_affinity)
    if constraints.preferred_nodes:
        fields[PREFERRED] = [
            {"weight": weight, "preference": _node_term(term)}
            for weight, term in constraints.preferred_nodes
        ]
    return fields


def _node_term(term: NodeTerm) -> StoredTerm:
    return {"matchExpressions": _expressions(term.labels), "matchFields": _expressions(term.names)}


def _pod_affinity(terms: tuple[PodTerm, ...]) -> Fields:
    return {REQUIRED: [_pod_term(term) for term in terms]} if terms else {}


def _pod_term(term: PodTerm) -> Fields:
    return {
        "topologyKey": term.topology_key,
        "namespaces": sorted(term.namespaces),
        **_selector("labelSelector", term.selector),
        **_selector("namespaceSelector", term.namespace_selector),
    }


def _spread(spread: Spread) -> Fields:
    return {
        "topologyKey": spread.topology_key,
        "whenUnsatisfiable": "DoNotSchedule",
        "maxSkew": spread.max_skew,
        "minDomains": spread.min_domains,
        "nodeAffinityPolicy": "Honor" if spread.honours_affinity else "Ignore",
        "nodeTaintsPolicy": "Honor" if spread.honours_taints else "Ignore",
        **_selector("labelSelector", spread.selector),
    }


def _selector(field: str, selector: Selector | None) -> Fields:
    if selector is None:
        return {}
    return {field: {"matchExpressions": _expressions(selector.requirements)}}


def _expressions(requirements: Iterable[Requirement]) -> list[Fields]:
    return [
        {"key": each.key, "operator": each.operator, "values": list(each.values)}
        for each in requirements
    ]


def runtime_limit(pod: Pod, seconds: int) -> Fields:
    """The part of a `spec` that gives a pod a run-time limit, unless it has one that is as low."""
    is_needed = seconds and not 0 < pod.runtime_limit <= seconds
    return {"activeDeadlineSeconds": seconds} if is_needed else {}
