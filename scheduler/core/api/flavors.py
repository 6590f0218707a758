"""Which flavor a node has."""

from collections.abc import Sequence

from scheduler.core.api.config import Flavor
from scheduler.core.api.objects.selectors import Labels

# The labels in which vendors and clouds give a node's model of accelerator, the most exact first.
PRODUCT_LABELS = (
    "nvidia.com/gpu.product",
    "amd.com/gpu.product-name",
    "gpu.intel.com/product",
    "cloud.google.com/gke-accelerator",
    "cloud.google.com/gke-tpu-accelerator",
    "karpenter.k8s.aws/instance-gpu-name",
    "eks.amazonaws.com/instance-gpu-name",
    "k8s.amazonaws.com/accelerator",
    "kubernetes.azure.com/accelerator",
)


def flavor_of(declared: Sequence[Flavor], labels: Labels) -> str:
    """The first declared flavor that matches. If none is declared, the node's model, if any."""
    if declared:
        return next((flavor.name for flavor in declared if flavor.matches(labels)), "")
    return next((labels[key].lower() for key in PRODUCT_LABELS if labels.get(key)), "")
