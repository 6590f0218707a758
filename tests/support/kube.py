"""A small synchronous client for the tests' API server."""

import itertools
import json

import requests

from tests.support.waiting import until

API_VERSIONS = {
    kind: version
    for version, kinds in {
        "v1": "ConfigMap Namespace Node PersistentVolume PersistentVolumeClaim Pod ResourceQuota "
        "Secret ServiceAccount",
        "admissionregistration.k8s.io/v1": "MutatingWebhookConfiguration "
        "ValidatingWebhookConfiguration",
        "apiextensions.k8s.io/v1": "CustomResourceDefinition",
        "apps/v1": "DaemonSet Deployment ReplicaSet StatefulSet",
        "batch/v1": "CronJob Job",
        "coordination.k8s.io/v1": "Lease",
        "events.k8s.io/v1": "Event",
        "policy/v1": "PodDisruptionBudget",
        "rbac.authorization.k8s.io/v1": "ClusterRole ClusterRoleBinding Role RoleBinding",
        "resource.k8s.io/v1": "DeviceClass ResourceClaim ResourceClaimTemplate ResourceSlice",
        "scheduling.k8s.io/v1": "PriorityClass",
        "storage.k8s.io/v1": "CSIDriver CSINode CSIStorageCapacity StorageClass VolumeAttachment",
    }.items()
    for kind in kinds.split()
}
STRATEGIC_MERGE = "application/strategic-merge-patch+json"


class ApiError(Exception):
    def __init__(self, response):
        request = response.request
        super().__init__(f"{request.method} {request.url}: {response.status_code} {response.text}")
        self.status = response.status_code


class Kube:
    """Acts as the cluster's administrator. Objects are plain manifests, and kinds are names.

    `namespace` is ignored for kinds that have none.
    """

    def __init__(self, url, ca_file, token, folder):
        self.url, self.ca_file, self.token = url, ca_file, token
        self._folder, self._serial = folder, itertools.count()
        self._session = requests.Session()
        self._session.trust_env = False
        self._session.verify = str(ca_file)
        self._session.headers["Authorization"] = f"Bearer {token}"
        self._resources = {}
        self.kubeconfig = self.write_kubeconfig({"token": token})

    def request(self, method, path, body=None, content_type="application/json"):
        response = self._session.request(
            method, self.url + path, json=body, headers={"Content-Type": content_type}, timeout=60
        )
        if not response.ok:
            raise ApiError(response)
        return response.json() if "json" in response.headers["Content-Type"] else response.text

    def path(self, kind, name="", namespace="default", api_version=None):
        """The path of an object or a collection. With no `namespace`, that of all namespaces."""
        version = api_version or API_VERSIONS[kind]
        root = "/api/v1" if version == "v1" else f"/apis/{version}"
        if root not in self._resources:
            listed = self.request("GET", root)["resources"]
            self._resources[root] = {r["kind"]: r for r in listed if "/" not in r["name"]}
        resource = self._resources[root][kind]
        scope = f"/namespaces/{namespace}" if resource["namespaced"] and namespace else ""
        return f"{root}{scope}/{resource['name']}/{name}".rstrip("/")

    def create(self, manifest):
        """Create the object, with its `status` if it has one, and return it as stored."""
        kind, metadata = manifest["kind"], dict(manifest["metadata"])
        metadata.pop("resourceVersion", None)
        namespace = metadata.get("namespace", "default")
        version = manifest.get("apiVersion") or API_VERSIONS[kind]
        body = {**manifest, "apiVersion": version, "metadata": metadata}
        collection = self.path(kind, "", namespace, version)
        created = self.request("POST", collection, body)
        status = manifest.get("status", {})
        if any(created["status"].get(field) != value for field, value in status.items()):
            path = f"{collection}/{created['metadata']['name']}/status"
            return self.request("PATCH", path, {"status": status}, "application/merge-patch+json")
        return created

    def create_all(self, *manifests):
        return [self.create(manifest) for manifest in manifests]

    def get(self, kind, name, namespace="default"):
        """The object, or None."""
        try:
            return self.request("GET", self.path(kind, name, namespace))
        except ApiError as error:
            if error.status != 404:
                raise
            return None

    def list(self, kind, namespace=None):
        return self.request("GET", self.path(kind, "", namespace))["items"]

    def patch(self, kind, name, patch, namespace="default", subresource=""):
        path = f"{self.path(kind, name, namespace)}/{subresource}".rstrip("/")
        return self.request("PATCH", path, patch, STRATEGIC_MERGE)

    def delete(self, kind, name, namespace="default", grace=0):
        """With any `grace`, a bound pod stays terminating, as there is no kubelet to end it."""
        self.request("DELETE", self.path(kind, name, namespace), {"gracePeriodSeconds": grace})

    def pod(self, name, namespace="default"):
        return self.get("Pod", name, namespace)

    def pods(self, namespace=None):
        return self.list("Pod", namespace)

    def node_of(self, name, namespace="default"):
        """The node that a pod is bound to, or None."""
        return self.pod(name, namespace)["spec"].get("nodeName")

    def condition(self, name, namespace="default", type="PodScheduled"):
        """A pod's condition, or an empty dict."""
        conditions = self.pod(name, namespace)["status"].get("conditions", [])
        return next((each for each in conditions if each["type"] == type), {})

    def events(self, name, namespace="default"):
        """The events about an object, oldest first: each has `type`, `reason` and `note`."""
        events = [e for e in self.list("Event", namespace) if e["regarding"].get("name") == name]
        return sorted(events, key=lambda event: int(event["metadata"]["resourceVersion"]))

    def bind(self, name, node, namespace="default"):
        """Play another scheduler."""
        binding = {"metadata": {"name": name}, "target": {"name": node}}
        self.request("POST", f"{self.path('Pod', name, namespace)}/binding", binding)

    def set_phase(self, name, phase, namespace="default"):
        """Play the kubelet: a `Running` pod is also ready."""
        ready = {"type": "Ready", "status": str(phase == "Running")}
        status = {"phase": phase, "conditions": [ready]}
        return self.patch("Pod", name, {"status": status}, namespace, "status")

    def token_for(self, account, namespace="default", **spec):
        path = self.path("ServiceAccount", account, namespace)
        token = self.request("POST", f"{path}/token", {"spec": spec})["status"]["token"]
        review = ("POST", "/apis/authentication.k8s.io/v1/tokenreviews", {"spec": {"token": token}})
        until(lambda: self.request(*review)["status"].get("authenticated"), "the token to be valid")
        return token

    def kubeconfig_for(self, account, namespace="default"):
        """The path of a kubeconfig that acts as an existing service account."""
        return self.write_kubeconfig({"token": self.token_for(account, namespace)}, namespace)

    def write_kubeconfig(self, user, namespace=None, cluster=None):
        """The path of a new kubeconfig with the given `user` and `cluster` entries."""
        cluster = cluster or {"server": self.url, "certificate-authority": str(self.ca_file)}
        context = {"cluster": "test", "user": "test"}
        if namespace:
            context["namespace"] = namespace
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "test",
            "clusters": [{"name": "test", "cluster": cluster}],
            "users": [{"name": "test", "user": user}],
            "contexts": [{"name": "test", "context": context}],
        }
        path = self._folder / f"kubeconfig-{next(self._serial)}"
        path.write_text(json.dumps(config))
        return path
