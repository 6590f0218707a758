"""The labels, annotations and other names that Berthline reads and writes."""

_YUNIKORN = "yunikorn.apache.org/"

# On pods.
QUEUE = "berthline/queue"
APP_ID = "berthline/app-id"
GANG_SIZE = "berthline/gang-size"
ADMISSION = "berthline/admission"
YUNIKORN_QUEUE = _YUNIKORN + "queue"
YUNIKORN_APP_ID = _YUNIKORN + "app-id"
LEGACY_QUEUE = "queue"
LEGACY_APP_ID = "applicationId"
SPARK_APP_ID = "spark-app-selector"
USER_INFO = _YUNIKORN + "user.info"
TASK_GROUPS = _YUNIKORN + "task-groups"
TASK_GROUP_NAME = _YUNIKORN + "task-group-name"
GANG_PARAMETERS = _YUNIKORN + "schedulingPolicyParameters"
PLACEHOLDER = "internal.yunikorn.apache.org/placeholder"
ALLOW_PREEMPTION = _YUNIKORN + "allow-preemption"  # On priority classes too.

# On namespaces.
NAMESPACE_QUOTA = _YUNIKORN + "namespace.quota"
NAMESPACE_MAX_CPU = _YUNIKORN + "namespace.max.cpu"
NAMESPACE_MAX_MEMORY = _YUNIKORN + "namespace.max.memory"
NAMESPACE_GUARANTEED = _YUNIKORN + "namespace.guaranteed"
NAMESPACE_MAX_APPS = _YUNIKORN + "namespace.maxApps"
PARENT_QUEUE = _YUNIKORN + "parentqueue"

# Kubernetes' own.
DEFAULT_SCHEDULER = "default-scheduler"
MIRROR = "kubernetes.io/config.mirror"
HOSTNAME = "kubernetes.io/hostname"
ZONE = "topology.kubernetes.io/zone"
BETA_ZONE = "failure-domain.beta.kubernetes.io/zone"
BETA_STORAGE_CLASS = "volume.beta.kubernetes.io/storage-class"
BIND_COMPLETED = "pv.kubernetes.io/bind-completed"
BOUND_BY_CONTROLLER = "pv.kubernetes.io/bound-by-controller"
SELECTED_NODE = "volume.kubernetes.io/selected-node"
