# All that the scheduler may do. The Lease bears the first --scheduler-name and lives in
# --namespace: if you change either, change the Role below to match.
apiVersion: v1
kind: Namespace
metadata:
  name: berthline
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: berthline
  namespace: berthline
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: berthline
rules:
  # Follow the cluster.
  - apiGroups: [""]
    resources: [namespaces, nodes, persistentvolumeclaims, persistentvolumes, pods]
    verbs: [list, watch]
  - apiGroups: [storage.k8s.io]
    resources: [csidrivers, csinodes, csistoragecapacities, storageclasses, volumeattachments]
    verbs: [list, watch]
  - apiGroups: [scheduling.k8s.io]
    resources: [priorityclasses]
    verbs: [list, watch]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [list, watch]

  # Read the sizes of gangs. Without a rule, only the pods that name that kind wait.
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [list, watch]
  - apiGroups: [scheduling.k8s.io, scheduling.volcano.sh, scheduling.x-k8s.io]
    resources: [podgroups]
    verbs: [list, watch]
  - apiGroups: [scheduling.k8s.io]
    resources: [workloads]
    verbs: [list, watch]

  # Follow devices and their claims. Without this rule, only the pods that claim devices wait.
  - apiGroups: [resource.k8s.io]
    resources: [deviceclasses, devicetaintrules, resourceclaims, resourceslices]
    verbs: [list, watch]

  # Learn whether a write landed, when its answer was lost.
  - apiGroups: [""]
    resources: [persistentvolumeclaims, persistentvolumes, pods]
    verbs: [get]

  # Place and preempt pods, and tell them why they wait.
  - apiGroups: [""]
    resources: [pods/binding, pods/eviction]
    verbs: [create]
  - apiGroups: [""]
    resources: [pods/status]
    verbs: [patch]
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [create]

  # Start binding the claims that wait for their first consumer.
  - apiGroups: [""]
    resources: [persistentvolumeclaims, persistentvolumes]
    verbs: [patch]

  # Allocate devices. Kubernetes checks resourceclaims/binding from 1.36 on.
  - apiGroups: [resource.k8s.io]
    resources: [resourceclaims, resourceclaims/binding, resourceclaims/status]
    verbs: [patch, update]
  - apiGroups: [resource.k8s.io]
    resources: [resourceclaims] # Only claims for extended resources are created and deleted.
    verbs: [get, create, delete]

  # Lift the gate berthline/quota, give a pod its queue's run-time limit, and evict a Job's pod
  # without costing the Job a retry.
  - apiGroups: [""]
    resources: [pods]
    verbs: [patch]

  # Placeholders. Leave this out if no pod declares task groups or has the gate berthline/quota.
  - apiGroups: [""]
    resources: [pods]
    verbs: [create, delete]
  - apiGroups: [""]
    resources: [pods/finalizers] # Needed to set a placeholder's owner under OwnerReferencesPermissionEnforcement.
    verbs: [update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: berthline
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: berthline
subjects:
  - kind: ServiceAccount
    name: berthline
    namespace: berthline
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: berthline-lease
  namespace: berthline
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create] # Kubernetes cannot limit this verb by name.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [berthline]
    verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: berthline-lease
  namespace: berthline
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: berthline-lease
subjects:
  - kind: ServiceAccount
    name: berthline
    namespace: berthline
