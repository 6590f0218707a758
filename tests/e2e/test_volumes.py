"""Volumes, bound by a real kube-controller-manager. The tests play the provisioner."""

import pytest

from scheduler.cluster import names
from scheduler.cluster.simulator.manifests import node, pod, storage_class

LOCAL = {
    "kind": "StorageClass",
    "metadata": {"name": "local"},
    "provisioner": "kubernetes.io/no-provisioner",
    "volumeBindingMode": "WaitForFirstConsumer",
}
OF_THE_CLASS = {"storageClassName": "local", "accessModes": ["ReadWriteOnce"]}


def disk_on(host):
    here = {"key": "kubernetes.io/hostname", "operator": "In", "values": [host]}
    spec = {
        **OF_THE_CLASS,
        "capacity": {"storage": "2Gi"},
        "local": {"path": "/mnt/disk"},
        "nodeAffinity": {"required": {"nodeSelectorTerms": [{"matchExpressions": [here]}]}},
    }
    return {"kind": "PersistentVolume", "metadata": {"name": f"disk-{host}"}, "spec": spec}


def claim_and_pod(name):
    spec = {**OF_THE_CLASS, "resources": {"requests": {"storage": "1Gi"}}}
    claim = {"kind": "PersistentVolumeClaim", "metadata": {"name": name}, "spec": spec}
    mounts = [{"name": "data", "persistentVolumeClaim": {"claimName": name}}]
    return claim, pod(name, volumes=mounts)


@pytest.mark.slow
def test_two_pods_get_a_volume_each_and_one_waits_for_its_own(
    product, kube, account, control_plane
):
    kube.create_all(node("n1"), node("n2"), node("n3"), LOCAL, disk_on("n2"))
    kube.create_all(*claim_and_pod("a"), *claim_and_pod("b"))

    def placed():
        return {host: name for name in "ab" if (host := kube.node_of(name))}

    with (
        control_plane.controller_manager("persistentvolume-binder-controller"),
        product.scheduling("up", "--kubeconfig", account) as up,
    ):
        [waiting] = {"a", "b"} - {up.until(placed)["n2"]}
        no_volume = "didn't find available persistent volumes to bind (3x)"
        up.until(lambda: no_volume in kube.condition(waiting).get("message", ""))

        kube.create(disk_on("n3"))
        assert up.until(lambda: kube.node_of(waiting)) == "n3"

    for host, name in placed().items():
        claim = kube.get("PersistentVolumeClaim", name)
        assert claim["spec"]["volumeName"] == f"disk-{host}"


@pytest.mark.slow
def test_a_pod_is_bound_once_its_volume_is_provisioned(product, kube, account, control_plane):
    kube.create_all(node("n1"), storage_class("local"), *claim_and_pod("a"))

    def selected():
        claim = kube.get("PersistentVolumeClaim", "a")
        return claim["metadata"].get("annotations", {}).get(names.SELECTED_NODE)

    with (
        control_plane.controller_manager("persistentvolume-binder-controller"),
        product.scheduling("up", "--kubeconfig", account) as up,
    ):
        assert (up.until(selected), kube.node_of("a")) == ("n1", None)

        disk, claim = disk_on("n1"), kube.get("PersistentVolumeClaim", "a")["metadata"]
        disk["spec"]["claimRef"] = {key: claim[key] for key in ("namespace", "name", "uid")}
        kube.create(disk)
        assert up.until(lambda: kube.node_of("a")) == "n1"
