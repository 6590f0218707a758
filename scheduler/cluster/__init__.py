"""The cluster port, and its Kubernetes and simulator adapters."""
