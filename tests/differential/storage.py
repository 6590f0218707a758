"""Random classes, volumes and claims, in every state of binding."""

from tests.differential.draw import (
    BETA_ZONE,
    HOST,
    NAMESPACES,
    NODE_LABELS,
    NODES,
    REGION,
    ZONE,
    manifest,
)

DISK, METERED, EBS = "disk.example.com", "metered.example.com", "ebs.csi.aws.com"
PROVISIONERS = {
    "local": "kubernetes.io/no-provisioner",
    "zonal": DISK,
    "metered": METERED,
    "in-tree": "kubernetes.io/aws-ebs",
    "immediate": DISK,
}
CLAIMS = [f"c{number}" for number in range(12)]
VOLUME_LABELS = {"speed": ["fast", "slow"]}
DOOMED = {"finalizers": ["example.com/hold"], "deletionTimestamp": True}


def storage(draw):
    # Of two equal volumes kube-scheduler takes either, which can decide for a second claim.
    sizes = iter(draw.sample(range(500, 6000), 200))
    volumes = [_volume(draw, f"spare{number}", f"{next(sizes)}Mi") for number in range(30)]
    claims = []
    for namespace in NAMESPACES:
        for name in CLAIMS:
            if draw.chance(0.97):
                claim, *volume = _claim(draw, namespace, name, f"{next(sizes)}Mi")
                claims.append(claim)
                volumes += volume
    return [
        *(_storage_class(draw, name) for name in PROVISIONERS),
        manifest("CSIDriver", METERED, spec={"storageCapacity": True}),
        manifest("CSIDriver", DISK, spec={"storageCapacity": False}),
        *(_capacity(draw, f"capacity{number}") for number in range(4)),
        *(_csi_node(draw, node) for node in NODES if draw.chance(0.7)),
        *(_attachment(draw, volume) for volume in draw.sample(volumes, 8)),
        *volumes,
        *claims,
    ]


def claim_spec(draw):
    modes = draw.choice(["ReadWriteOnce"] * 6 + ["ReadWriteMany", "ReadWriteOncePod"])
    return {
        "storageClassName": draw.choice([*["local"] * 3, "zonal", "metered", "metered", "in-tree"]),
        "accessModes": [modes],
        "resources": {"requests": {"storage": draw.choice(["500Mi", "1Gi", "2Gi", "4Gi"])}},
        **draw.fields(0.15, selector=draw.selector(VOLUME_LABELS)),
        **draw.fields(0.05, volumeMode="Block", volumeAttributesClassName="gold"),
    }


def ephemeral_claims(draw, pod):
    """What the ephemeral volume controller makes for a pod, with a few mishaps."""
    name, namespace = pod["metadata"]["name"], pod["metadata"]["namespace"]
    for volume in pod["spec"].get("volumes", ()):
        if "ephemeral" in volume and draw.chance(0.85):
            owner = {"apiVersion": "v1", "kind": "Pod", "name": name, "controller": True}
            # A running pod always owns its claim. If not, kube-scheduler has no verdict to compare:
            # it ends with an error for every other pod that has a volume.
            owned = draw.chance(0.85) or "nodeName" in pod["spec"]
            metadata = {"ownerReferences": [owner]} if owned else {}
            spec = volume["ephemeral"]["volumeClaimTemplate"]["spec"]
            claim = f"{name}-{volume['name']}"
            if draw.chance(0.15):
                metadata["annotations"] = {"pv.kubernetes.io/bind-completed": "yes"}
                spec = {**spec, "volumeName": "vanished"}
            yield manifest("PersistentVolumeClaim", claim, namespace, metadata, spec=spec)


def _claim(draw, namespace, name, size):
    """A claim, and the volume that is meant for it if there is one."""
    spec, metadata = claim_spec(draw), {"annotations": {}}
    claim = manifest("PersistentVolumeClaim", name, namespace, metadata, spec=spec)
    volume = _volume(draw, f"{namespace}-{name}", size)
    volume["spec"]["claimRef"] = {"namespace": namespace, "name": name}
    volume["spec"]["storageClassName"] = spec["storageClassName"]
    states = {"bound": 14, "waiting": 14, "selected": 2, "set aside": 3}
    states |= dict.fromkeys(["immediate", "half bound", "lost", "doomed", "volume gone"], 0.6)
    [state] = draw.choices(list(states), list(states.values()))
    if state in ("bound", "half bound", "lost", "volume gone"):
        spec["volumeName"] = volume["metadata"]["name"]
        if state != "half bound":
            metadata["annotations"]["pv.kubernetes.io/bind-completed"] = "yes"
    match state:
        case "selected":
            metadata["annotations"]["volume.kubernetes.io/selected-node"] = draw.choice(NODES)
        case "immediate":
            spec["storageClassName"] = draw.choice(["immediate", "unknown", ""])
        case "lost":
            claim["status"] = {"phase": "Lost"}
        case "doomed":
            claim["metadata"] |= DOOMED
        case "bound" if draw.chance(0.15):
            spec["accessModes"] = ["ReadWriteOncePod"]
    return [claim, volume] if state in ("bound", "half bound", "set aside") else [claim]


def _volume(draw, name, size):
    labels = draw.labels(VOLUME_LABELS)
    zones = "__".join(draw.some(NODE_LABELS[ZONE]))
    labels |= draw.labels({ZONE: [zones], BETA_ZONE: [zones], REGION: ["east"]}, 0.15)
    source = {"csi": {"driver": draw.choice([DISK, DISK, METERED]), "volumeHandle": name}}
    if draw.chance(0.15):
        in_tree = {"awsElasticBlockStore": {"volumeID": f"vol-{name}"}}
        source = draw.choice([in_tree, {"hostPath": {"path": "/data"}}])
    modes = [["ReadWriteOnce"], ["ReadWriteOnce", "ReadWriteMany"], ["ReadWriteOncePod"]]
    spec = {
        "storageClassName": draw.choice(["local"] * 6 + ["zonal"]),
        "capacity": {"storage": size},
        "accessModes": draw.choices(modes, [5, 2, 1])[0],
        **source,
        **draw.fields(0.08, volumeMode="Block"),
        **(draw.fields(0.08, volumeAttributesClassName="gold") if "csi" in source else {}),
    }
    if draw.chance(0.9 if name.startswith("spare") else 0.4):
        key, values = draw.choice([(HOST, NODES), (HOST, NODES), (ZONE, NODE_LABELS[ZONE])])
        pinned = {"matchExpressions": [{"key": key, "operator": "In", "values": draw.some(values)}]}
        terms = [pinned] if draw.chance(0.85) else draw.several(draw.node_term)
        spec["nodeAffinity"] = {"required": {"nodeSelectorTerms": terms}}
    metadata = {"labels": labels, **(DOOMED if draw.chance(0.04) else {})}
    status = {"phase": "Available" if draw.chance(0.9) else "Released"}
    return manifest("PersistentVolume", name, None, metadata, spec=spec, status=status)


def _storage_class(draw, name):
    zones = {"matchLabelExpressions": [{"key": ZONE, "values": draw.some(NODE_LABELS[ZONE])}]}
    return manifest(
        "StorageClass",
        name,
        provisioner=PROVISIONERS[name],
        volumeBindingMode="Immediate" if name == "immediate" else "WaitForFirstConsumer",
        **draw.fields(0.8 if name == "zonal" else 0.2, allowedTopologies=[zones]),
    )


def _capacity(draw, name):
    sizes = {"capacity": ["1Gi", "3Gi", "100Gi"], "maximumVolumeSize": ["1Gi", "2Gi"]}
    return manifest(
        "CSIStorageCapacity",
        name,
        NAMESPACES[0],
        storageClassName="metered",
        nodeTopology=draw.selector(NODE_LABELS),
        **draw.labels(sizes, 0.7),
    )


def _csi_node(draw, node):
    drivers = [
        {
            "name": name,
            "nodeID": node,
            **draw.fields(0.7, allocatable={"count": draw.randint(0, 3)}),
        }
        for name in (DISK, METERED, EBS)
    ]
    return manifest("CSINode", node, spec={"drivers": drivers})


def _attachment(draw, volume):
    name = volume["metadata"]["name"]
    spec = {
        "attacher": volume["spec"].get("csi", {}).get("driver", EBS),
        "nodeName": draw.choice(NODES),
        "source": {"persistentVolumeName": name},
    }
    return manifest("VolumeAttachment", name, spec=spec)
