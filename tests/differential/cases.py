"""A case is a list of manifests. Its pods that have no node are the ones asked about.

Two things are written as only a server can: a `deletionTimestamp` stands for deleting the object
once it is made, and an owner reference gets the UID of the pod that it names.
"""

from tests.differential.draw import NAMESPACES, NODES, Draw
from tests.differential.pods import FEATURES, pod
from tests.differential.storage import ephemeral_claims, storage

RUNNING, ASKED = 45, 150


def random_case(seed):
    draw = Draw(seed)
    pods = []
    for number in range(RUNNING):
        features = [each for each, (share, _) in FEATURES.items() if draw.chance(share)]
        node = draw.choice([*NODES, "departed"])
        pods.append(pod(draw, f"running{number}", features, nodeName=node))
        pods[-1]["metadata"] |= draw.fields(0.15, deletionTimestamp=True)
    for number in range(ASKED):
        features = [each for each, (_, share) in FEATURES.items() if draw.chance(share)]
        pods.append(pod(draw, f"asked{number}", features))
    return [
        *map(draw.namespace, NAMESPACES),
        *map(draw.node, NODES),
        *storage(draw),
        *pods,
        *(claim for each in pods for claim in ephemeral_claims(draw, each)),
    ]


def smaller_cases(case, pod_name, node):
    """Parts of a case that may still show a disagreement about one pod, the smallest first."""
    asked = [each for each in _of(case, "Pod") if _name(each) == pod_name]
    running = [each for each in _of(case, "Pod") if "nodeName" in each["spec"]]
    beside = [each for each in running if each["spec"]["nodeName"] == node]
    for nodes, pods in (([node], asked), ([node], beside + asked), (NODES, running + asked)):
        kept = [*_of(case, "Namespace"), *pods]
        kept += [each for each in _of(case, "Node") if _name(each) in nodes]
        if asked[0]["spec"].get("volumes"):
            kept += _storage_of(case, pods, nodes)
        yield [each for each in case if each in kept]


def _storage_of(case, pods, nodes):
    used = {
        (
            pod["metadata"]["namespace"],
            volume.get("persistentVolumeClaim", {}).get("claimName")
            or f"{_name(pod)}-{volume['name']}",
        )
        for pod in pods
        for volume in pod["spec"].get("volumes", ())
    }
    claims = _of(case, "PersistentVolumeClaim")
    claims = [each for each in claims if (each["metadata"]["namespace"], _name(each)) in used]
    attachments = [a for a in _of(case, "VolumeAttachment") if a["spec"]["nodeName"] in nodes]
    named = {each["spec"].get("volumeName") for each in claims} | set(map(_name, attachments))
    wanted = {c["spec"]["storageClassName"] for c in claims if "volumeName" not in c["spec"]}
    volumes = _of(case, "PersistentVolume")
    return [
        *claims,
        *attachments,
        *(v for v in volumes if _name(v) in named or v["spec"]["storageClassName"] in wanted),
        *(each for each in _of(case, "CSINode") if _name(each) in nodes),
        *_of(case, "StorageClass", "CSIDriver", "CSIStorageCapacity"),
    ]


def _of(case, *kinds):
    return [each for each in case if each["kind"] in kinds]


def _name(manifest):
    return manifest["metadata"]["name"]
