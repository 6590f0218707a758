"""Each scheduler's answer for a cluster's waiting pods: the feasible nodes, and why no more."""

import json
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from scheduler.cluster.decode import KINDS
from scheduler.core.api.objects.cluster import Namespace, Node
from scheduler.core.api.objects.devices import DeviceObject, DeviceTaintRule
from scheduler.core.api.objects.pod import Pod
from scheduler.core.api.objects.storage import StorageObject
from scheduler.core.nodes.node_cache import NodeCache
from scheduler.core.nodes.shape import ShapeCache
from tests.support.decoding import DEVICE_KINDS

_KINDS = [*KINDS, *(kind for kind in DEVICE_KINDS if kind.type is not DeviceTaintRule)]
_FEASIBLE = "feasible"
_OUR_WORDING = {
    "node(s) had untolerated taint(s)": "node(s) had taints that the pod didn't tolerate"
}


class Answer(NamedTuple):
    feasible: frozenset[str]
    reasons: dict[str, int]


def build(kube, case):
    uids = {}
    for manifest in case:
        kind, metadata = manifest["kind"], dict(manifest["metadata"])
        doomed = metadata.pop("deletionTimestamp", False)
        owners = metadata.get("ownerReferences", ())
        metadata["ownerReferences"] = [{**owner, "uid": uids[owner["name"]]} for owner in owners]
        created = kube.create({**manifest, "metadata": metadata})
        uids[metadata["name"]] = created["metadata"]["uid"]
        if doomed:
            kube.delete(kind, metadata["name"], metadata.get("namespace"), grace=3600)


def berthline_answers(kube):
    node_cache, waiting = NodeCache(volume_timeout=600), []
    shapes = ShapeCache(node_cache.devices.needs_of)
    for kind in _KINDS:
        for item in kube.request("GET", kind.path)["items"]:
            match found := kind.decode(json.dumps(item).encode()):
                case Node():
                    node_cache.put_node(found.key, found)
                case Namespace():
                    node_cache.put_namespace(found.key, found)
                case Pod():
                    assert not found.problem
                    shapes.add_selector_keys(found)
                    node_cache.devices.put_pod(found.uid, found)
                    if found.node:
                        node_cache.occupy(found, found.node)
                    else:
                        waiting.append(found)
                case _ if isinstance(found, StorageObject):
                    node_cache.put_storage(kind.type, found.key, found)
                case _ if isinstance(found, DeviceObject):
                    node_cache.devices.put(kind.type, found.key, found)
    answers = {}
    for pod in waiting:
        fit = node_cache.fit(shapes.shape(pod))
        feasible = frozenset(node_cache.nodes.names[slot] for slot in fit.feasible.nonzero()[0])
        answers[pod.name] = Answer(feasible, fit.reasons()[0])
    assert not list(node_cache.recount())
    return answers


def kube_scheduler_answers(control_plane, folder):
    """Ask a new kube-scheduler, which lists the finished cluster before it tries any pod.

    An extender is handed each pod's feasible nodes and refuses them all. So no pod is bound, every
    question meets the same cluster, and the pod's condition gives the other nodes' reasons.
    """
    kube = control_plane.kube
    for kind in _KINDS:
        # kube-scheduler lists from the server's cache. A consistent list brings that up to date.
        kube.request("GET", f"{kind.path}?limit=1")
    node_count = len(kube.list("Node"))

    unbound = "/api/v1/pods?fieldSelector=spec.nodeName%3D"
    last = kube.request("GET", unbound)["items"][-1]["metadata"]

    def messages():
        if not kube.condition(last["name"], last["namespace"]):
            return None  # Listing every pod this often would slow kube-scheduler down.
        waiting = kube.request("GET", unbound)["items"]
        found = {pod["metadata"]["name"]: pod["status"].get("conditions") for pod in waiting}
        return all(found.values()) and {name: found[name][0]["message"] for name in found}

    with _extender() as (url, feasible):
        config = folder / "kube-scheduler.json"
        config.write_text(json.dumps(_configuration(kube.kubeconfig, url)))
        with control_plane.scheduler(f"--config={config}") as process:
            told = process.until(messages, "kube-scheduler to try every pod", timeout=120)
    return {
        name: Answer(frozenset(feasible.get(name, ())), _reasons(message, node_count))
        for name, message in told.items()
    }


def _reasons(message, node_count):
    text = message.partition(" nodes are available: ")[2].removesuffix(".") or message
    if not text[0].isdigit():
        return {text: node_count}
    counted = re.findall(r"(\d+) (.+?)(?:, |$)", text)
    return {_OUR_WORDING.get(why, why): int(count) for count, why in counted if why != _FEASIBLE}


def _configuration(kubeconfig, extender_url):
    return {
        "apiVersion": "kubescheduler.config.k8s.io/v1",
        "kind": "KubeSchedulerConfiguration",
        "clientConnection": {"kubeconfig": str(kubeconfig), "qps": 5000, "burst": 5000},
        "leaderElection": {"leaderElect": False},
        "percentageOfNodesToScore": 100,
        "profiles": [{"plugins": {"postFilter": {"disabled": [{"name": "*"}]}}}],
        "extenders": [
            {
                "urlPrefix": extender_url,
                "filterVerb": "filter",
                "nodeCacheCapable": True,
                "httpTimeout": "60s",
            }
        ],
    }


@contextmanager
def _extender():
    feasible = {}

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            feasible[asked["Pod"]["metadata"]["name"]] = asked["NodeNames"]
            refused = dict.fromkeys(asked["NodeNames"], _FEASIBLE)
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps({"NodeNames": [], "FailedNodes": refused}).encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,)).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", feasible
        finally:
            server.shutdown()
