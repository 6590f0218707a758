"""Random clusters with devices, in which every waiting pod has resource claims."""

from tests.differential.draw import NODE_LABELS, NODES, ZONE, Draw, manifest
from tests.support.kubernetes.devices import cel, resource, uses

GPU, NIC = "gpu.example.com", "nic.example.com"
NAMESPACE = "red"
ALLOCATED, UNALLOCATED, ASKED = 25, 225, 400

_GPU, _MEMORY = f"device.attributes['{GPU}']", f"device.capacity['{GPU}'].memory"
_ROOT = "resource.kubernetes.io/pcieRoot"
_CLASSES = {
    "gpu": [f"device.driver == '{GPU}'"],
    "large": [f"device.driver == '{GPU}'", f"{_MEMORY}.compareTo(quantity('40Gi')) >= 0"],
    "nic": [f"device.driver == '{NIC}'"],
    "any": [],
}
_SELECTORS_OF_GPUS = [
    f"{_GPU}.model == 'A100'",
    f"{_GPU}.model.lowerAscii().matches('^[ah]100$')",
    f"{_GPU}.model in ['T4', 'H100']",
    f"{_MEMORY} == quantity('40960Mi')",
    f"{_MEMORY}.isGreaterThan(quantity('17G'))",
    f"{_GPU}.compute.isLessThan(semver('9.0.0'))",
    f"{_GPU}.compute.major() >= 8",
    f"cel.bind(gpu, {_GPU}, gpu.model != 'T4' && gpu.?shared.orValue(false))",
]
_SELECTORS_OF_ANY_DEVICE = [
    f"has({_GPU}.numa) && {_GPU}.numa == 1",
    f"'shared' in {_GPU}",
    f"{_GPU}.?model.orValue('none') != 'T4'",
    "device.attributes['resource.kubernetes.io'].?pcieRoot.orValue('') == 'pci0'",
    f"{_GPU}.numa == 0 || device.driver.startsWith('nic') || !has({_GPU}.numa)",
]
_FAILS_ON_SOME = f"{_GPU}.numa == 0"


def random_device_case(seed):
    draw = Draw(seed)
    # One pool that is being updated makes kube-scheduler fail every request for all devices.
    slices = list(_slices(draw, incomplete_share=0.2 if seed % 5 == 4 else 0.0))
    allocated = [_allocated_claim(draw, f"held{number}", slices) for number in range(ALLOCATED)]
    unallocated = [_claim(draw, f"claim{number}") for number in range(UNALLOCATED)]
    admin = {"labels": {"resource.kubernetes.io/admin-access": "true"}}
    return [
        manifest("Namespace", NAMESPACE, metadata=admin),
        *({**draw.node(name), "spec": {}} for name in NODES),
        *(resource("DeviceClass", name, selectors=cel(*each)) for name, each in _CLASSES.items()),
        *slices,
        *allocated,
        *unallocated,
        *(_pod(draw, f"asked{number}") for number in range(ASKED)),
    ]


def _slices(draw, incomplete_share):
    pools = [(GPU, node, {"nodeName": node}, 5) for node in NODES if draw.chance(0.9)]
    pools += [(NIC, node, {"nodeName": node}, 2) for node in NODES if draw.chance(0.4)]
    for zone in draw.some(NODE_LABELS[ZONE], 1, 2):
        term = {"matchExpressions": [{"key": ZONE, "operator": "In", "values": [zone]}]}
        pools.append(
            (draw.choice([GPU, NIC]), zone, {"nodeSelector": {"nodeSelectorTerms": [term]}}, 2)
        )
    if draw.chance(0.5):
        pools.append((NIC, "fabric", {"allNodes": True}, 1))
    for driver, name, reach, most in pools:
        for generation in (1, 2) if draw.chance(0.2) else (2,):
            devices = [_device(draw, driver, f"d{n}") for n in range(draw.randint(most // 3, most))]
            parts = [devices[:1], devices[1:]] if draw.chance(0.3) else [devices]
            count = len(parts) + draw.chance(incomplete_share)
            pool = {"name": name, "generation": generation, "resourceSliceCount": count}
            for number, part in enumerate(parts):
                own = f"{name}-{driver}-{generation}-{number}"
                yield resource(
                    "ResourceSlice", own, driver=driver, pool=pool, devices=part, **reach
                )


def _device(draw, driver, name):
    attributes = draw.labels({_ROOT: [{"string": "pci0"}, {"string": "pci1"}]})
    if driver == NIC:
        return {"name": name, "attributes": attributes}
    model, memory, compute = draw.choice(
        [("T4", "16Gi", "7.5.0"), ("A100", "40Gi", "8.0.0"), ("H100", "80Gi", "9.0.0")]
    )
    attributes |= {"model": {"string": model}, f"{GPU}/compute": {"version": compute}}
    attributes |= draw.labels({"numa": [{"int": 0}, {"int": 1}]})
    attributes |= draw.labels({"shared": [{"bool": True}, {"bool": False}]}, 0.5)
    return {"name": name, "attributes": attributes, "capacity": {"memory": {"value": memory}}}


def _allocated_claim(draw, name, slices):
    """It may hold a device of an old generation, or one that another claim holds too."""
    spec = draw.choice([each["spec"] for each in slices if each["spec"]["devices"]])
    admin = draw.fields(0.15, adminAccess=True)
    source = {"request": "r0", "driver": spec["driver"], "pool": spec["pool"]["name"], **admin}
    results = [{**source, "device": each["name"]} for each in draw.some(spec["devices"])]
    allocation = {"devices": {"results": results}}
    if "nodeName" in spec:
        by_name = {"key": "metadata.name", "operator": "In", "values": [spec["nodeName"]]}
        allocation["nodeSelector"] = {"nodeSelectorTerms": [{"matchFields": [by_name]}]}
    elif "nodeSelector" in spec:
        allocation["nodeSelector"] = spec["nodeSelector"]
    request = {"name": "r0", "exactly": {"deviceClassName": "any", "count": len(results), **admin}}
    spec, status = {"devices": {"requests": [request]}}, {"allocation": allocation}
    return manifest("ResourceClaim", name, NAMESPACE, spec=spec, status=status)


def _claim(draw, name):
    count = draw.choices([0, 1, 2, 3], [1, 30, 14, 2])[0]
    requests = [_request(draw, f"r{number}") for number in range(count)]
    targets = [each["name"] for each in requests]
    targets += [f"{r['name']}/{s['name']}" for r in requests for s in r.get("firstAvailable", ())]
    # kube-scheduler fails a pod if all of a node's devices together break a constraint.
    share = 0.03 if "All" in str(requests) else 0.4
    constraints = [
        {"matchAttribute": attribute, **draw.fields(0.5, requests=draw.some(targets))}
        for attribute in draw.some([f"{GPU}/numa", f"{GPU}/model", f"{GPU}/compute", _ROOT])
        if draw.chance(share)
    ]
    spec = {"devices": {"requests": requests, "constraints": constraints}}
    return manifest("ResourceClaim", name, NAMESPACE, spec=spec)


def _request(draw, name):
    if draw.chance(0.25):
        # After one device of a later alternative that asks for all, kube-scheduler 1.34 goes on
        # with the first alternative instead. Berthline does not copy that.
        wishes = [_wish(draw), *draw.several(lambda: _wish(draw, all_share=0), 0, 2)]
        alternatives = [{"name": f"s{number}", **wish} for number, wish in enumerate(wishes)]
        return {"name": name, "firstAvailable": alternatives}
    return {"name": name, "exactly": _wish(draw) | draw.fields(0.1, adminAccess=True)}


def _wish(draw, all_share=0.12):
    device_class = draw.choices([*_CLASSES, "absent"], [50, 15, 12, 20, 1])[0]
    known = _SELECTORS_OF_ANY_DEVICE + _SELECTORS_OF_GPUS * (device_class in ("gpu", "large"))
    selectors = draw.sample(known, draw.choices([0, 1, 2], [10, 9, 1])[0])
    if draw.chance(0.005):
        selectors.append(_FAILS_ON_SOME)
    amount = (
        {"allocationMode": "All"}
        if draw.chance(all_share)
        else {"count": draw.choice([1, 1, 1, 2, 3])}
    )
    return {"deviceClassName": device_class, "selectors": cel(*selectors), **amount}


def _pod(draw, name):
    claims = [f"claim{n}" for n in draw.sample(range(UNALLOCATED), 1 + draw.chance(0.35))]
    if draw.chance(0.1):
        claims[draw.randint(0, 1) :] = [f"held{draw.randrange(ALLOCATED)}"]
        draw.shuffle(claims)
    spec = {"containers": [{"name": "main", "image": "pause"}], **uses(*claims)}
    spec |= draw.fields(0.1, nodeSelector=draw.labels(NODE_LABELS, 0.3))
    return manifest("Pod", name, NAMESPACE, spec=spec)
