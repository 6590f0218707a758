"""Seeded random manifests. The vocabularies are small, so that rules often meet."""

import random

HOST = "kubernetes.io/hostname"
ZONE = "topology.kubernetes.io/zone"
BETA_ZONE = "failure-domain.beta.kubernetes.io/zone"
REGION = "topology.kubernetes.io/region"
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"

NODES = [f"n{number}" for number in range(20)]
NAMESPACES = ["red", "green", "blue"]
NODE_LABELS = {
    ZONE: ["z1", "z2", "z3"],
    "rack": ["r1", "r2", "r3", "r4", "r5"],
    "generation": ["1", "2", "10", "new"],
}
POD_LABELS = {"app": ["web", "db", "etl", "cache"], "track": ["stable", "canary"]}
NAMESPACE_LABELS = {"team": ["data", "shop"]}
TOPOLOGY_KEYS = [HOST, HOST, ZONE, "rack"]


def manifest(kind, name, namespace=None, metadata=None, **body):
    scope = {"namespace": namespace} if namespace else {}
    return {"kind": kind, "metadata": {"name": name, **scope, **(metadata or {})}, **body}


class Draw(random.Random):
    def chance(self, share):
        return self.random() < share

    def some(self, values, least=1, most=2):
        values = list(values)
        return self.sample(values, min(self.randint(least, most), len(values)))

    def several(self, make, least=1, most=2):
        return [make() for _ in range(self.randint(least, most))]

    def fields(self, share, **fields):
        """Each of the fields, by chance."""
        return {name: value for name, value in fields.items() if self.chance(share)}

    def labels(self, vocabulary, share=0.85):
        return {key: self.choice(vocabulary[key]) for key in vocabulary if self.chance(share)}

    def expression(self, vocabulary):
        key = self.choice(list(vocabulary))
        operator = self.choice(["In", "In", "NotIn", "Exists", "DoesNotExist"])
        values = self.some(vocabulary[key]) if operator.endswith("In") else []
        return {"key": key, "operator": operator, "values": values}

    def selector(self, vocabulary):
        if self.chance(0.1):
            return self.choice([None, {}])
        if self.chance(0.5):
            keys = self.some(vocabulary)
            return {"matchLabels": {key: self.choice(vocabulary[key]) for key in keys}}
        return {"matchExpressions": self.several(lambda: self.expression(vocabulary))}

    def node_term(self):
        if self.chance(0.2):
            return {"matchFields": self.several(self._name_expression)}
        if self.chance(0.2):
            operator = self.choice(["Gt", "Lt"])
            expression = {"key": "generation", "operator": operator, "values": ["2"]}
            return {"matchExpressions": [expression]}
        return {"matchExpressions": self.several(lambda: self.expression(NODE_LABELS))}

    def node(self, name):
        labels = {HOST: name, **self.labels(NODE_LABELS)}
        labels |= self.labels({BETA_ZONE: NODE_LABELS[ZONE], REGION: ["east", "west"]}, 0.2)
        taints = [
            {"key": key, "value": self.choice(["", "yes"]), "effect": self._effect()}
            for key in ("spot", "gpu")
            if self.chance(0.08)
        ]
        allocatable = {
            "cpu": self.choice(["2", "4", "7500m"]),
            "memory": self.choice(["4Gi", "16Gi"]),
            "pods": self.choice(["3", *["110"] * 9]),
            **self.labels({"example.com/gpu": ["1", "4"], "ephemeral-storage": ["10G"]}, 0.6),
        }
        spec = {"taints": taints, "unschedulable": self.chance(0.05)}
        status = {"capacity": allocatable, "allocatable": allocatable}
        return manifest("Node", name, metadata={"labels": labels}, spec=spec, status=status)

    def namespace(self, name):
        return manifest("Namespace", name, metadata={"labels": self.labels(NAMESPACE_LABELS, 0.7)})

    def toleration(self):
        if self.chance(0.15):
            return {"operator": "Exists"}
        key = self.choice(["spot", "gpu", "node.kubernetes.io/unschedulable"])
        test = self.choice([{"operator": "Exists"}, {"value": "yes"}, {"operator": "Equal"}])
        return {"key": key, **test, **self.fields(0.5, effect=self._effect())}

    def _effect(self):
        return self.choice(["NoSchedule", "NoExecute", "PreferNoSchedule"])

    def _name_expression(self):
        operator = self.choice(["In", "In", "NotIn"])
        return {"key": "metadata.name", "operator": operator, "values": [self.choice(NODES)]}
