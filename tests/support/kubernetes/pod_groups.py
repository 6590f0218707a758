"""Installs the CRD of a PodGroup kind, and makes its objects."""

from scheduler.cluster.simulator.manifests import pod_group
from tests.support.kube import ApiError
from tests.support.waiting import until

GROUP = "scheduling.x-k8s.io"
MEMBER_OF_RING = {f"{GROUP}/pod-group": "ring"}


def install_crd(kube, group=GROUP, version="v1alpha1"):
    schema = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    served = {"served": True, "storage": True, "schema": {"openAPIV3Schema": schema}}
    metadata = {
        "name": f"podgroups.{group}",
        "annotations": {"api-approved.kubernetes.io": "unapproved"},
    }
    spec = {
        "group": group,
        "scope": "Namespaced",
        "names": {"kind": "PodGroup", "plural": "podgroups"},
        "versions": [{"name": version, **served}],
    }
    kube.create({"kind": "CustomResourceDefinition", "metadata": metadata, "spec": spec})


def create_pod_group(kube, name, members):
    """A new CRD is served only after a moment, so this waits for that."""
    manifest = pod_group(name, members)
    until(lambda: kube.create(manifest), "the CRD to be served", ignoring=(ApiError, KeyError))
